// A writer locks its temporary file. The lock ends with the process, so a file without one is abandoned.
#include "toolkit/io/atomic_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <tuple>
#include <utility>

#include "core/failure.hpp"

namespace eagre::io {
namespace {

namespace fs = std::filesystem;

// The kernel's own limit, beyond which `stat` has already reported a loop.
constexpr int kMaxLinks = 40;
// A folder's list of this size, some two thousand names, is read in about the time of one flush to disk.
constexpr uint64_t kShortListBytes = 1U << 16U;
constexpr std::string_view kPrefix = ".eagre-", kSuffix = ".tmp";
constexpr const char* kAccessList = "system.posix_acl_access";

fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

fs::path folder_of(const fs::path& path) { return path.parent_path() / "."; }

// Makes a rename survive a power cut. Not every file system can, and the file is whole either way.
void sync_folder_of(const fs::path& path) {
  const int folder = open(folder_of(path).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

bool copy_access_list(const std::string& from, int to) {
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), kAccessList, list.data(), list.size());
  if (size >= 0) return fsetxattr(to, kAccessList, list.data(), static_cast<size_t>(size), 0) == 0;
  fremovexattr(to, kAccessList);  // The folder may have handed one down.
  return true;
}

// The owner comes last, since a file that was given away may no longer be changed.
void copy_access(const std::string& from, const struct stat& status, int to) {
  const bool keeps_group = fchown(to, -1, status.st_gid) == 0;
  mode_t mode = status.st_mode & ACCESSPERMS;
  // The group's rights would go to other people, who get no more than everyone has.
  if (!copy_access_list(from, to) || !keeps_group) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3U;
  fchmod(to, mode);
  std::ignore = fchown(to, status.st_uid, -1);
}

void remove_if_abandoned(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) return;
  if (flock(file, LOCK_SH | LOCK_NB) == 0) unlink(path.c_str());
  close(file);
}

}  // namespace

AtomicFile::AtomicFile(std::string_view op, std::string path) : op_(op), path_(std::move(path)) {
  struct stat existing {};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (exists ? access(path_.c_str(), W_OK) != 0 : errno != ENOENT || path_.empty()) fail_with_errno();
  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) fail_with_errno();
    return;
  }
  target_ = follow_links(path_);
  remove_abandoned_files();  // They may hold the room that this one needs.
  create_temporary(exists ? S_IRUSR | S_IWUSR : DEFFILEMODE);
  if (exists) copy_access(target_, existing, descriptor_);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
  if (descriptor_ >= 0) close(descriptor_);
}

void AtomicFile::create_temporary(unsigned mode) {
  std::random_device random;  // Hosts and containers that share a folder may share process numbers too.
  while (descriptor_ < 0) {
    temporary_ = fs::path(target_).replace_filename(core::text(kPrefix, random(), "-", random(), kSuffix));
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0) fail_with_errno();
    // Before it was locked, another writer may have taken it for abandoned.
    const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_taken || access(temporary_.c_str(), F_OK) != 0) close(std::exchange(descriptor_, -1));
  }
}

// A long list is read only after a write that cost more, or filling a folder would take quadratic time.
void AtomicFile::remove_abandoned_files() const {
  const fs::path folder = folder_of(target_);
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 ||
      std::cmp_greater(status.st_size, std::max(size_, kShortListBytes)))
    return;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(kPrefix) && name.ends_with(kSuffix)) remove_if_abandoned(entry->path());
  }
}

void AtomicFile::write_at(uint64_t offset, std::string_view bytes) {
  size_ = std::max(size_, offset + bytes.size());
  if (temporary_.empty()) {
    held_.replace(offset, bytes.size(), bytes);
    return;
  }
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail_with_errno();
  put(bytes);
}

void AtomicFile::put(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_with_errno();
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void AtomicFile::commit() {
  if (temporary_.empty()) return put(held_);
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) fail_with_errno();
  temporary_.clear();
  if (size_ > kShortListBytes) remove_abandoned_files();
  sync_folder_of(target_);
}

void AtomicFile::fail(std::string_view cause) const { eagre::fail(op_, path_, ": cannot write it: ", cause); }

void AtomicFile::fail_with_errno() const {
  const int cause = errno;
  fail(cause == ENOENT && descriptor_ < 0 ? "its folder does not exist"
                                          : std::generic_category().message(cause));
}

}  // namespace eagre::io
