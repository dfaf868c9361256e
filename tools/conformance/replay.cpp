#include "conformance/replay.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>

#include "conformance/bindings/bindings.hpp"
#include "conformance/tensors.hpp"
#include "eagre/autocast.hpp"
#include "eagre/autograd.hpp"
#include "eagre/cell.hpp"
#include "eagre/jit.hpp"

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
    bind_signals(table);
    bind_layers(table);
    bind_vision_and_speech(table);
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
  const eagre::AutocastGuard autocast(eagre::kBFloat16, is_marked(step, "autocast"));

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

using Steps = std::span<const Value>;
using Runner = std::function<void(Scope&)>;

void run_steps(Steps steps, Scope& scope) {
  for (const Value& step : steps) {
    if (step.has("cell")) {
      eagre::cell(step["cell"].text(), [&] { run_steps(step["steps"].items(), scope); });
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

void run_once(const Value& test_case, const Runner& runner) {
  Scope scope;
  const Value& inputs = test_case["inputs"];
  for (const std::string& name : inputs.keys()) scope.tensors[name] = build_input(inputs[name]);

  runner(scope);

  const Value& expected = test_case["expect"];
  for (const std::string& name : expected.keys()) {
    if (const auto mismatch = first_mismatch(scope.tensor(name), expected[name], test_case["tol"])) {
      throw std::runtime_error(name + ": " + *mismatch);
    }
  }
}

std::optional<std::string> run_repeatedly(const Value& test_case, int runs, const Runner& runner) {
  for (int run = 1; run <= runs; ++run) {
    try {
      run_once(test_case, runner);
    } catch (const std::exception& error) {
      std::string failure = error.what();
      std::ranges::replace(failure, '\n', ' ');
      return run == 1 ? failure : failure + " (in run " + std::to_string(run) + ")";
    }
  }
  return std::nullopt;
}

bool any_step(Steps steps, const std::function<bool(const Value&)>& holds) {
  return std::ranges::any_of(steps, [&](const Value& step) {
    return step.has("cell") ? any_step(step["steps"].items(), holds) : holds(step);
  });
}

bool is_action(const Value& step, std::string_view name) {
  return step.has("action") && step["action"].text() == name;
}

// Whether an op reads values, as for the shape of its result. For a subscript that shows only in the trace.
bool reads_values(const Value& test_case) {
  Scope scope;
  const Value& inputs = test_case["inputs"];
  for (const std::string& name : inputs.keys()) scope.tensors[name] = build_input(inputs[name]);
  try {
    eagre::jit([&] { run_steps(test_case["steps"].items(), scope); })();
  } catch (const std::runtime_error& error) {
    const auto says = [&](std::string_view words) {
      return std::string_view(error.what()).find(words) != std::string_view::npos;
    };
    return says("depends on values") || says("is not known yet");
  }
  return false;
}

// Every tensor so far is an argument, and those that the steps name are the results.
Runner jitted(Steps steps) {
  using Tensors = decltype(Scope::tensors);
  const auto function = eagre::jit([steps](const Tensors& given) {
    Scope inner{given};
    run_steps(steps, inner);
    std::erase_if(inner.tensors, [&](const auto& named) { return given.contains(named.first); });
    return inner.tensors;
  });
  return [function](Scope& scope) { scope.tensors.merge(function(scope.tensors)); };
}

// A call is one op. Its results do not depend on each other, and a pass through any of them frees all of it.
bool can_differentiate_outside(const Value& test_case) {
  const auto is_input = [&](const Value& name) { return test_case["inputs"].has(name.text().substr(1)); };
  bool is_freed = false;
  return !any_step(test_case["steps"].items(), [&](const Value& step) {
    if (!is_action(step, "grad")) return false;
    return std::exchange(is_freed, !step["args"]["retain_graph"].flag()) ||
           !std::ranges::all_of(step["args"]["inputs"].items(), is_input);
  });
}

Runner with_ops_jitted(Steps steps) {
  std::vector<Runner> parts;
  for (auto first = steps.begin(), last = first; first != steps.end(); first = last) {
    last = std::find_if(first, steps.end(), [](const Value& step) { return is_action(step, "grad"); });
    if (last != first) {
      parts.push_back(jitted({first, last}));
    } else {
      parts.emplace_back([action = Steps(first, ++last)](Scope& scope) { run_steps(action, scope); });
    }
  }
  return [parts](Scope& scope) {
    for (const Runner& part : parts) part(scope);
  };
}

}  // namespace

std::optional<std::string> replay(const Value& test_case) {
  return run_repeatedly(test_case, kRuns,
                        [&](Scope& scope) { run_steps(test_case["steps"].items(), scope); });
}

bool can_jit(const Value& test_case) {
  const auto does_more = [](const Value& step) {
    if (is_marked(step, "raises")) return true;
    return step.has("action") ? !is_action(step, "grad") && !is_action(step, "detach")
                              : step["args"].has("params");
  };
  return !any_step(test_case["steps"].items(), does_more) && !reads_values(test_case);
}

std::optional<std::string> replay_jitted(const Value& test_case) {
  // The second run finds the traces of the first.
  const Steps steps = test_case["steps"].items();
  if (const auto failure = run_repeatedly(test_case, 2, jitted(steps))) return "as one graph: " + *failure;
  if (!can_differentiate_outside(test_case)) return std::nullopt;
  return run_repeatedly(test_case, 2, with_ops_jitted(steps));
}

}  // namespace conformance
