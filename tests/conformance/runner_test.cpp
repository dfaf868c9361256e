#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "conformance/command.hpp"
#include "conformance/replay.hpp"
#include "support/catch.hpp"

namespace {

// A case that passes. Each test spoils it in one way.
const std::string kCase =
    R"({"id": "example/mul", "tol": {"rtol": 1e-4, "atol": 1e-5}, "inputs": {)"
    R"("x": {"dtype": "float32", "shape": [2], "data": [1.5, -2.0], "requires_grad": true,)"
    R"(      "layout": {"strides": [2], "offset": 1}},)"
    R"("seed": {"dtype": "float32", "shape": [2], "data": [0.5, "inf"], "requires_grad": false},)"
    R"("unused": {"dtype": "float64", "shape": [], "data": ["nan"], "requires_grad": true}},)"
    R"("steps": [{"cell": "body", "steps": [{"op": "mul", "args": {"self": "$x", "other": 3}, "out": ["y"]}]},)"
    R"({"op": "transpose", "args": {"self": "$x", "dim0": 0, "dim1": 5}, "out": [], "raises": true},)"
    R"({"op": "gt", "args": {"self": "$x", "other": 0}, "out": ["positive"]},)"
    R"({"action": "grad", "args": {"outputs": ["$y"], "inputs": ["$x", "$unused"], "grad_outputs": ["$seed"],)"
    R"( "retain_graph": false, "create_graph": false, "allow_unused": true}, "out": ["dx", "none"]}],)"
    R"("expect": {"y": {"dtype": "float32", "shape": [2], "requires_grad": true, "data": [4.5, -6.0]},)"
    R"("positive": {"dtype": "bool", "shape": [2], "data": [1, 0]},)"
    R"("unused": {"dtype": "float64", "shape": [], "data": ["nan"]},)"
    R"("dx": {"dtype": "float32", "shape": [2], "data": [1.5, "inf"]}, "none": null}})";

std::string edited(const std::string& from, const std::string& to) {
  std::string text = kCase;
  return text.replace(text.rfind(from), from.size(), to);
}

std::string verdict(const std::string& text) {
  return conformance::replay(conformance::Value::parse(text)).value_or("passed");
}

class CaseFolder {
 public:
  explicit CaseFolder(const std::string& lines) {
    std::filesystem::create_directories(path_ / "nested");
    std::ofstream(path_ / "nested" / "cases.jsonl") << lines;
  }
  CaseFolder(const CaseFolder&) = delete;
  CaseFolder& operator=(const CaseFolder&) = delete;
  ~CaseFolder() { std::filesystem::remove_all(path_); }

  std::string path() const { return path_; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("eagre-cases-" + std::to_string(getpid()));
};

}  // namespace

TEST_CASE("a right case passes, also within its tolerance") {
  CHECK(verdict(kCase) == "passed");
  CHECK(verdict(edited("4.5", "4.5004")) == "passed");
}

TEST_CASE("each kind of wrong result fails, and the failure says what differs") {
  struct Fault {
    std::string from, to, report;
  };
  const std::vector<Fault> faults = {
      {"4.5", "4.501", "y: element 0 is 4.5, expected 4.501"},
      {"4.5", R"("nan")", "y: element 0 is 4.5, expected nan"},
      {R"(["nan"])", "[0.0]", "unused: element 0 is nan, expected 0"},
      {"[1, 0]", "[1, 1]", "positive: element 1 is 0, expected 1"},
      {R"([2], "requires_grad")", R"([1, 2], "requires_grad")", "y: shape is [2], expected [1, 2]"},
      {R"("bool")", R"("uint8")", "positive: dtype is bool, expected uint8"},
      {R"(true, "data")", R"(false, "data")", "y: requires_grad is true, expected false"},
      {R"([1.5, "inf"])", R"([0.5, "inf"])", "dx: element 0 is 1.5, expected 0.5"},
      {R"("inf")", R"("-inf")", "dx: element 1 is inf, expected -inf"},
      {R"("none": null)", R"("seed": null)", "seed: is a tensor, expected it to be absent"},
      {"null", R"({"dtype": "float64", "shape": [], "data": [0.0]})", "none: is absent"},
      {R"("dim1": 5)", R"("dim1": 0)", "step transpose: did not raise an error"},
      {R"("raises": true)", R"("raises": false)", "step transpose: transpose"},
      {R"(["y"])", R"(["y"], "no_grad": true)", "step grad:"},
      {R"(["y"])", R"(["y", "z"])", "step mul: gave 1 results, expected 2"},
  };
  for (const Fault& fault : faults) {
    CHECK_THAT(verdict(edited(fault.from, fault.to)), ContainsSubstring(fault.report));
  }
}

TEST_CASE("an unknown op or option fails even where an error is expected") {
  CHECK(verdict(edited("transpose", "levitate")) == "step levitate: unknown op");
  for (const char* arguments : {R"("dim1": 5, "twice": true)", R"("axis": 5)", R"("dim1": "last")"}) {
    CHECK_THAT(verdict(edited(R"("dim1": 5)", arguments)), ContainsSubstring("unknown option"));
  }
}

TEST_CASE("the command counts cases and reports failure in its exit status") {
  const CaseFolder folder(kCase + "\n" + edited("example/mul", "other/mul") + "\n{cut off\n");
  std::ostringstream output;
  std::ostringstream errors;

  SECTION("a damaged line is a failure") {
    CHECK(conformance::run_command({folder.path()}, output, errors) == 1);
    CHECK_THAT(output.str(), ContainsSubstring("cases.jsonl:3: "));
    CHECK(output.str().ends_with("\n2 passed, 1 failed\n"));
  }
  SECTION("--only selects by id") {
    CHECK(conformance::run_command({"--only", "example/", folder.path()}, output, errors) == 0);
    CHECK(output.str() == "1 passed, 0 failed\n");
  }
  SECTION("running nothing is not a success") {
    CHECK(conformance::run_command({"--only", "absent", folder.path()}, output, errors) == 2);
    CHECK(conformance::run_command({folder.path() + "/missing.jsonl"}, output, errors) == 2);
    CHECK_THAT(errors.str(), ContainsSubstring("cannot read"));
  }
}
