#include "conformance/command.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <ostream>
#include <stdexcept>

#include "conformance/replay.hpp"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUsage = R"(usage: eagre-conformance [--jit] [--only TEXT] PATH...

Replays the cases in each .jsonl file, or in those below each folder, and prints a line for each failure.

  --jit        run under jit the cases that only compute values and gradients, and leave out the others
  --only TEXT  run only the cases whose id contains TEXT
)";

struct Request {
  std::vector<fs::path> files;
  std::string only;
  bool is_jitted = false;
};

struct Tally {
  int64_t passed = 0;
  int64_t failed = 0;
  int64_t left_out = 0;
};

std::vector<fs::path> case_files(const fs::path& path) {
  if (!fs::is_directory(path)) return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
    if (entry.path().extension() == ".jsonl") files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Request parse_arguments(const std::vector<std::string>& arguments) {
  Request request;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "--only") {
      if (++argument == arguments.end()) throw std::runtime_error("--only needs a text");
      request.only = *argument;
    } else if (*argument == "--jit") {
      request.is_jitted = true;
    } else if (argument->starts_with('-')) {
      throw std::runtime_error("unknown option " + *argument);
    } else {
      std::ranges::copy(case_files(*argument), std::back_inserter(request.files));
    }
  }
  return request;
}

void replay_file(const fs::path& path, const Request& request, Tally& tally, std::ostream& output) {
  const std::string& only = request.only;
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  int64_t line_number = 0;
  for (std::string line; std::getline(file, line);) {
    std::string id = path.string() + ":" + std::to_string(++line_number);
    // Searching the text first saves parsing the cases that are not wanted.
    if (line.empty() || line.find(only) == std::string::npos) continue;

    std::optional<std::string> failure;
    try {
      const Value test_case = Value::parse(line);
      id = test_case["id"].text();
      if (id.find(only) == std::string::npos) continue;
      if (request.is_jitted && !can_jit(test_case)) {
        ++tally.left_out;
        continue;
      }
      failure = request.is_jitted ? replay_jitted(test_case) : replay(test_case);
    } catch (const BadCase& error) {
      failure = error.what();
    }
    ++(failure ? tally.failed : tally.passed);
    if (failure) output << id << ": " << *failure << '\n' << std::flush;
  }
}

}  // namespace

int run_command(const std::vector<std::string>& arguments, std::ostream& output, std::ostream& errors) {
  if (std::ranges::count(arguments, "--help") != 0) {
    output << kUsage;
    return 0;
  }
  try {
    const Request request = parse_arguments(arguments);
    Tally tally;
    for (const fs::path& path : request.files) replay_file(path, request, tally, output);
    if (tally.passed + tally.failed == 0) throw std::runtime_error("found no cases");
    if (request.is_jitted) output << tally.left_out << " left out\n";
    output << tally.passed << " passed, " << tally.failed << " failed\n";
    return tally.failed == 0 ? 0 : 1;
  } catch (const std::runtime_error& error) {
    errors << "eagre-conformance: " << error.what() << "\n\n" << kUsage;
    return 2;
  }
}

}  // namespace conformance
