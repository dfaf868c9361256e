#include <array>
#include <cstdio>
#include <string>

#include "host/fresh_process.hpp"

namespace {

std::string seed_of_another_process() {
  const std::string command = testing::command_for_case("print the first seed") + " | grep '^seed '";
  FILE* const other = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  REQUIRE(other != nullptr);
  std::array<char, 64> line{};
  CHECK(std::fgets(line.data(), line.size(), other) != nullptr);
  CHECK(pclose(other) == 0);
  return line.data();
}

}  // namespace

TEST_CASE("print the first seed", "[.][unseeded]") {
  std::printf("seed %s\n", std::to_string(eagre::initial_seed()).c_str());
}

TEST_CASE("each process starts from another seed") {
  CHECK(seed_of_another_process() != seed_of_another_process());
}
