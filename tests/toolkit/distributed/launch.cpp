#include "toolkit/distributed/launch.hpp"

#include <sys/wait.h>

#include <algorithm>

namespace testing {
namespace {

// Far more than a job needs on a busy machine. `timeout` then ends it with this status.
constexpr int kSecondsUntilHung = 300, kHungStatus = 124;

std::string for_shell(const std::string& word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "' ";
}

}  // namespace

Outcome launch(int ranks, const std::string& filter, const TemporaryFolder& folder) {
  const std::string command = "cd " + for_shell(folder / "") + "&& env -u EAGRE_NUM_THREADS timeout " +
                              std::to_string(kSecondsUntilHung) + " " + for_shell(EAGRE_ON_THIS_HOST) +
                              for_shell(EAGRE_MPIEXEC) + "-n " + std::to_string(ranks) + " " +
                              for_shell(std::filesystem::read_symlink("/proc/self/exe")) + for_shell(filter) +
                              "--order decl </dev/null >output 2>&1";
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  Outcome outcome{WEXITSTATUS(status), contents_of(folder / "output")};
  INFO(outcome.output);
  REQUIRE(WIFEXITED(status));
  REQUIRE(outcome.status != kHungStatus);
  return outcome;
}

void check_passes(int ranks, const std::string& filter, const TemporaryFolder& folder) {
  const Outcome outcome = launch(ranks, filter, folder);
  CHECK_THAT(outcome.output, ContainsSubstring("All tests passed"));
  INFO(outcome.output);
  CHECK(outcome.status == 0);
}

bool is_same_everywhere(const eagre::Tensor& tensor) {
  return std::ranges::all_of(eagre::distributed::all_gather(tensor),
                             [&](const eagre::Tensor& other) { return numbers(other) == numbers(tensor); });
}

}  // namespace testing
