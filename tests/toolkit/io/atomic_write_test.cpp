#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"
#include "toolkit/io/atomic_file.hpp"

using namespace eagre;
using namespace testing;
namespace fs = std::filesystem;

namespace {

// Makes writes fail beyond a few bytes, as a full disk does.
class FullDisk {
 public:
  FullDisk() {
    getrlimit(RLIMIT_FSIZE, &previous_limit_);
    const rlimit small{200, previous_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &previous_limit_);
    std::signal(SIGXFSZ, previous_handler_);
  }

 private:
  rlimit previous_limit_{};
  void (*previous_handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

}  // namespace

TEST_CASE("a write that runs out of room leaves the previous file, and nothing else") {
  const TemporaryFolder folder;
  const std::string path = folder.write("x", "previous");
  manual_seed(1);
  const Tensor noise = rand({40, 40});
  const std::vector<std::function<void()>> writers{[&] {
                                                     io::write_safetensors(path, {{{"x", noise}}});
                                                   },
                                                   [&] { io::write_npy(path, noise); },
                                                   [&] {
                                                     io::write_npz(path, {{"x", noise}});
                                                   },
                                                   [&] { io::write_png(path, noise); }};
  for (const auto& write : writers) {
    CHECK_THROWS_WITH((FullDisk(), write()), ContainsSubstring(path + ": cannot write it"));
    CHECK(contents_of(path) == "previous");
    CHECK(std::distance(fs::directory_iterator(folder / "."), {}) == 1);
  }
}

TEST_CASE("a process that dies while writing leaves the previous file, and the next write tidies up") {
  const TemporaryFolder folder;
  const std::string path = folder.write("x", "previous");
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    io::AtomicFile file("write", path);
    file.write("half");
    raise(SIGKILL);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WIFSIGNALED(status));
  CHECK(contents_of(path) == "previous");

  const auto count_files = [&] { return std::distance(fs::directory_iterator(folder / "."), {}); };
  CHECK(count_files() == 2);
  io::AtomicFile busy("write", path);
  busy.write("whole");
  io::write_npy(folder / "other", ones(1));
  CHECK(count_files() == 3);
  busy.commit();
  CHECK((count_files() == 2 && contents_of(path) == "whole"));
}

TEST_CASE("a replaced file keeps its owner, group and access list") {
  using namespace std::string_literals;
  const TemporaryFolder folder;
  const std::string path = folder.write("x", "previous");
  // The owner and user 1234 may write, and the group and others may do nothing.
  const std::string list =
      "\2\0\0\0\1\0\6\0\xFF\xFF\xFF\xFF\2\0\6\0\xD2\4\0\0\4\0\0\0\xFF\xFF\xFF\xFF"
      "\x10\0\6\0\xFF\xFF\xFF\xFF\x20\0\0\0\xFF\xFF\xFF\xFF"s;
  if (setxattr(path.c_str(), "system.posix_acl_access", list.data(), list.size(), 0) != 0)
    WARN("this file system has no access lists");
  if (chown(path.c_str(), 1235, 1236) != 0) WARN("this process may not give files away");
  const auto access_to_file = [&] {
    struct stat status {};
    stat(path.c_str(), &status);
    std::string found(list.size(), '\0');
    getxattr(path.c_str(), "system.posix_acl_access", found.data(), found.size());
    return std::tuple(status.st_uid, status.st_gid, status.st_mode, found);
  };
  const auto before = access_to_file();
  io::write_npy(path, ones(2));
  CHECK((access_to_file() == before));
}

TEST_CASE("an archive passes through a pipe") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  io::write_npz("/proc/self/fd/" + std::to_string(ends[1]), {{"x", arange(3)}});
  close(ends[1]);
  const TemporaryFolder folder;
  std::string bytes(4096, '\0');
  bytes.resize(std::max<ssize_t>(read(ends[0], bytes.data(), bytes.size()), 0));
  close(ends[0]);
  CHECK(numbers(io::read_npz(folder.write("x", bytes)).at("x")) == Numbers{0, 1, 2});
}

TEST_CASE("a replaced file keeps its permissions and the links to it") {
  const TemporaryFolder folder;
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("x", "previous"), private_file);
  fs::create_symlink("x", folder / "latest");
  io::write_npy(folder / "latest", ones(2));
  CHECK(fs::is_symlink(folder / "latest"));
  CHECK(fs::status(folder / "x").permissions() == private_file);
  CHECK(numbers(io::read_npy(folder / "x")) == Numbers{1, 1});
}

TEST_CASE("a path that cannot be written is named with the cause") {
  const TemporaryFolder folder;
  CHECK_THROWS_WITH(io::write_npy(folder / "absent/x", ones(1)), ContainsSubstring("folder does not exist"));
  CHECK_THROWS_WITH(io::write_npy(folder / ".", ones(1)), ContainsSubstring("directory"));
}
