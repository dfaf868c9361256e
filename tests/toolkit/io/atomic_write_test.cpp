#include <sys/resource.h>
#include <sys/wait.h>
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

TEST_CASE("a process that dies while writing leaves the previous file") {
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
