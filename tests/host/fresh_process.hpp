// Test cases about a whole process: how it starts, what it holds and how it ends.
#pragma once

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>

#include "eagre/eagre.hpp"
#include "support/catch.hpp"

namespace testing {

/// Runs the test case `name` again in a process of its own, and calls `body` there.
inline void in_fresh_process(std::string name, void (*body)()) {
  constexpr const char* kMarker = "EAGRE_TEST_IS_CHILD";
  if (std::getenv(kMarker) != nullptr) {
    unsetenv("EAGRE_NUM_THREADS");
    return body();
  }
  std::string program = "/proc/self/exe";
  const std::array<char*, 3> arguments{program.data(), name.data(), nullptr};
  pid_t child = 0;
  setenv(kMarker, "1", 1);
  const int error = posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments.data(), environ);
  unsetenv(kMarker);
  REQUIRE(error == 0);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

/// A training step that is large enough to be shared among threads. Returns whether its gradients are right.
inline bool large_step() {
  const auto images = eagre::ones({4, 8, 16, 16});
  const auto filters = eagre::ones({8, 8, 1, 1}).requires_grad_(true);
  const auto weight = eagre::ones({256, 256}).requires_grad_(true);
  const auto features = eagre::conv2d(images, filters).reshape({32, 256});
  (eagre::matmul(features, weight).sum() + eagre::ones({1 << 17}).sum()).backward();
  return (weight.grad() == 32 * 8).all().item<bool>() && (filters.grad() == 4 * 256 * 256).all().item<bool>();
}

}  // namespace testing

/// A test case that runs where Eagre has done nothing yet. Its process has to pass and to exit normally.
/// `description` must have no comma, which would end the filter that selects it.
#define PROCESS_CASE(function, description)                                    \
  static void function();                                                      \
  TEST_CASE(description) { testing::in_fresh_process(description, function); } \
  static void function()
