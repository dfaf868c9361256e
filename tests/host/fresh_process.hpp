// Test cases about a whole process: how it starts, what it holds and how it ends.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "eagre/eagre.hpp"
#include "support/catch.hpp"

namespace testing {

/// The shell command that runs one test case of this program, under the emulator if it is cross-built.
inline std::string command_for_case(const std::string& name) {
  return EAGRE_EMULATOR " \"" + std::filesystem::read_symlink("/proc/self/exe").string() + "\" \"" + name +
         '"';
}

/// Runs the test case `name` again in a process of its own, and calls `body` there.
inline void in_fresh_process(const std::string& name, void (*body)()) {
  constexpr const char* kMarker = "EAGRE_TEST_IS_CHILD";
  if (std::getenv(kMarker) != nullptr) {
    unsetenv("EAGRE_NUM_THREADS");
    return body();
  }
  const std::string command = std::string(kMarker) + "=1 " + command_for_case(name);
  CHECK(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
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
