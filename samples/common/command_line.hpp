// The command line and the error handling that every sample has.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace samples {

/// An option, and the variable that holds its default and receives its value. An integer must be positive.
struct Option {
  template <class T>
  Option(std::string flag, T& variable, std::string description)
      : name(std::move(flag)), value(&variable), help(std::move(description)) {}

  std::string name;
  std::variant<bool*, int64_t*, double*, std::string*> value;
  std::string help;
};

/// Reads `options`, `--seed`, `--threads`, `--log` and `--help` from the command line, and then calls `body`.
/// Returns the program's exit status, after printing the message of any exception.
int run(int argc, char** argv, const std::string& description, const std::vector<Option>& options,
        const std::function<void()>& body);

}  // namespace samples
