#include "conformance/replay.hpp"

#include <algorithm>
#include <stdexcept>

#include "conformance/bindings/bindings.hpp"
#include "conformance/tensors.hpp"
#include "eagre/autograd.hpp"
#include "eagre/cell.hpp"

namespace conformance {
namespace {

// A structure is compiled by its third sighting at the latest, so the fourth run finds its plan cached.
constexpr int kRuns = 4;

const OpTable& op_table() {
  static const OpTable kTable = [] {
    OpTable table;
    bind_elementwise(table);
    bind_reductions(table);
    bind_shapes(table);
    bind_linear_algebra(table);
    bind_layers(table);
    bind_in_place(table);
    bind_actions(table);
    bind_optimizers(table);
    return table;
  }();
  return kTable;
}

bool is_marked(const Value& step, std::string_view mark) { return step.has(mark) && step[mark].flag(); }

void call(const std::string& name, const Value& step, Scope& scope) {
  std::optional<eagre::NoGradGuard> no_grad;
  if (is_marked(step, "no_grad")) no_grad.emplace();

  Results results;
  try {
    results = op_table().call(name, step["args"], scope);
  } catch (const eagre::Error&) {
    if (is_marked(step, "raises")) return;
    throw;
  }
  if (is_marked(step, "raises")) throw std::runtime_error("did not raise an error");

  const std::vector<Value>& names = step["out"].items();
  if (results.size() != names.size()) {
    throw std::runtime_error("gave " + std::to_string(results.size()) + " results, expected " +
                             std::to_string(names.size()));
  }
  for (size_t i = 0; i < names.size(); ++i) scope.tensors[names[i].text()] = results[i];
}

void run_steps(const Value& steps, Scope& scope) {
  for (const Value& step : steps.items()) {
    if (step.has("cell")) {
      eagre::cell(step["cell"].text(), [&] { run_steps(step["steps"], scope); });
      continue;
    }
    const std::string& name = step[step.has("op") ? "op" : "action"].text();
    try {
      call(name, step, scope);
    } catch (const std::exception& error) {
      throw std::runtime_error("step " + name + ": " + error.what());
    }
  }
}

void run_once(const Value& test_case) {
  Scope scope;
  const Value& inputs = test_case["inputs"];
  for (const std::string& name : inputs.keys()) scope.tensors[name] = build_input(inputs[name]);

  run_steps(test_case["steps"], scope);

  const Value& expected = test_case["expect"];
  for (const std::string& name : expected.keys()) {
    if (const auto mismatch = first_mismatch(scope.tensor(name), expected[name], test_case["tol"])) {
      throw std::runtime_error(name + ": " + *mismatch);
    }
  }
}

}  // namespace

std::optional<std::string> replay(const Value& test_case) {
  for (int run = 1; run <= kRuns; ++run) {
    try {
      run_once(test_case);
    } catch (const std::exception& error) {
      std::string failure = error.what();
      std::ranges::replace(failure, '\n', ' ');
      return run == 1 ? failure : failure + " (in run " + std::to_string(run) + ")";
    }
  }
  return std::nullopt;
}

}  // namespace conformance
