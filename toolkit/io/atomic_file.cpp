#include "toolkit/io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "core/failure.hpp"

namespace eagre::io {
namespace {

namespace fs = std::filesystem;

// The kernel's own limit, beyond which `stat` has already reported a loop.
constexpr int kMaxLinks = 40;

fs::path follow_links(fs::path path) {
  std::error_code error;
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  return path;
}

// Makes a rename survive a power cut. Not every file system can, and the file is whole either way.
void sync_folder_of(const fs::path& path) {
  const int folder = open((path.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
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
  create_temporary();
  if (exists) fchmod(descriptor_, existing.st_mode & ACCESSPERMS);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::create_temporary() {
  for (int attempt = 0; descriptor_ < 0; ++attempt) {
    temporary_ = fs::path(target_).replace_filename(core::text(".eagre-", getpid(), "-", attempt, ".tmp"));
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor_ < 0 && errno != EEXIST) fail_with_errno();
  }
}

void AtomicFile::write(std::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_with_errno();
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void AtomicFile::commit() {
  if (temporary_.empty()) return;
  if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0 ||
      rename(temporary_.c_str(), target_.c_str()) != 0) {
    fail_with_errno();
  }
  temporary_.clear();
  sync_folder_of(target_);
}

void AtomicFile::fail_with_errno() const {
  const int cause = errno;
  fail(op_, path_, ": cannot write it: ",
       cause == ENOENT ? "its folder does not exist" : std::generic_category().message(cause));
}

}  // namespace eagre::io
