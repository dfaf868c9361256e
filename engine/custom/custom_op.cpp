#include "eagre/custom_op.hpp"

#include <algorithm>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/custom/custom_rule.hpp"
#include "engine/custom/forward_watcher.hpp"
#include "engine/record/gradient_sum.hpp"
#include "engine/record/opaque_history.hpp"
#include "engine/record/recorder.hpp"
#include "ir/interpreter.hpp"
#include "ops/apply.hpp"

namespace eagre::autograd {
namespace {

using core::impl;
using engine::CustomRule, engine::set_checked, engine::unshared;

// Headers of its own let a rule call `requires_grad_` or `view` without touching what a retained graph holds.
std::vector<Tensor> lend(TensorList saved) {
  std::vector<Tensor> values = saved.vec();
  for (Tensor& value : values) {
    if (value.defined() && core::has_data(value) && !impl(value).history) value = core::alias(value);
  }
  return values;
}

// Finds what a gradient depends on in ways that no record shows, so that it is not differentiated as if it
// did not.
class RuleWatcher final : ops::Watcher {
 public:
  RuleWatcher(const CustomRule& rule, const ir::Backward& backward) : rule_(rule), backward_(backward) {}

  std::vector<Tensor> hidden_sources;

 private:
  void before_read(const Tensor& tensor, ops::Reading reading) override {
    if (!creates_graph_ || reading == ops::Reading::Constant) return;
    if (reading == ops::Reading::Raw && tensor.requires_grad()) hide(tensor);
    if (!engine::is_among(tensor, rule_.put_aside)) return;
    for (const Tensor& source : rule_.sources) hide(source);
  }
  bool lends(const Tensor& tensor) const override {
    for (size_t i = 0; i < backward_.inputs.size(); ++i) {
      if (backward_.wants(i) && core::have_one_storage(backward_.inputs[i], tensor)) return true;
    }
    return false;
  }
  void hide(const Tensor& source) {
    if (!engine::is_among(source, hidden_sources)) hidden_sources.push_back(source);
  }

  const CustomRule& rule_;
  const ir::Backward& backward_;
  const bool creates_graph_ = is_grad_enabled();
};

// Inputs: the user's, then the rule. It is only ever recorded, since its results precede it.
struct Custom final : ir::Primitive {
  constexpr Custom(bool saves_inputs, bool saves_outputs)
      : Primitive("custom_op", {.rule = ir::Rule::Late,
                                .reads_inputs = saves_inputs ? UINT32_MAX : 0,
                                .reads_outputs = saves_outputs ? UINT32_MAX : 0}) {}

  void compute(const ir::Call& /*call*/, ir::Outputs /*outputs*/) const override {}
  void gradient(const ir::Backward& backward) const override {
    const CustomRule& rule = core::unbox<CustomRule>(backward.inputs.back());
    const core::Override in_scope(core::thread_state().scope, rule.scope.get());
    const TensorList inputs = backward.inputs.slice(0, backward.inputs.size() - 1);
    // Copies, since a gradient may be shared with other ops and the rule may write to it.
    std::vector<Tensor> given = backward.output_gradients.vec();
    for (size_t i = 0; i < given.size(); ++i)
      given[i] = given[i].defined() ? clone(given[i]) : zeros_like(backward.outputs[i]);
    std::vector<Tensor> hidden_sources;
    {
      RuleWatcher watcher(rule, backward);
      set_checked(rule.name, backward, inputs, rule.backward(lend(inputs), lend(backward.outputs), given));
      hidden_sources = std::move(watcher.hidden_sources);
    }
    given.clear();
    // A gradient follows from those of the results, so it has a history if they all have.
    const auto is_constant = [](const Tensor& seed) { return seed.defined() && !seed.requires_grad(); };
    const bool needs_history =
        is_grad_enabled() && std::ranges::none_of(backward.output_gradients, is_constant);
    for (Tensor& gradient : backward.input_gradients) {
      if (!gradient.defined() || (is_grad_enabled() && gradient.requires_grad())) continue;
      // The rule may have returned a buffer that its next call writes.
      gradient = engine::as_private(std::move(gradient));
      if (needs_history && core::has_data(gradient))
        engine::record_opaque(gradient, backward.output_gradients, engine::HiddenBy::CustomRule);
    }
    for (Tensor& gradient : backward.input_gradients) {
      if (hidden_sources.empty() || !gradient.defined() || !core::has_data(gradient)) continue;
      Tensor zero = core::constant(0, gradient.dtype());
      engine::record_opaque(zero, hidden_sources, engine::HiddenBy::CustomRule);
      gradient = gradient + zero;
    }
  }
};

constexpr std::array<Custom, 4> kCustom = {{{false, false}, {false, true}, {true, false}, {true, true}}};

std::vector<Tensor> run_unrecorded(CustomRule& rule, TensorList inputs, const ForwardFunction& forward) {
  engine::ForwardWatcher watcher(rule.name, inputs, is_grad_enabled());
  const NoGradGuard no_recording;
  std::vector<Tensor> outputs = forward(inputs);
  rule.put_aside = watcher.put_aside(outputs);
  for (Tensor& output : outputs) output = unshared(rule.name, std::move(output));
  for (const Tensor& input : inputs) {
    if (!rule.put_aside.empty() && input.requires_grad())
      engine::set_history(rule.sources.emplace_back(core::placeholder_like(input)), engine::edge_of(input));
  }
  return outputs;
}

}  // namespace

std::vector<Tensor> custom_op(std::string_view name, TensorList inputs, const ForwardFunction& forward,
                              BackwardFunction backward, CustomOpOptions options, SourceLine place) {
  if (!forward || !backward) fail(name, "a custom op needs both a forward and a backward function");
  const Tensor rule = core::box(std::make_shared<CustomRule>(CustomRule{
      std::string(name), std::move(backward), core::Ref<core::Scope>::share(core::thread_state().scope)}));
  core::SmallVector<const Tensor*, 8> items;
  std::vector<int64_t> versions;
  for (const Tensor& input : inputs) items.push_back(&input);
  items.push_back(&rule);
  const ir::Call call{kCustom[(options.saves_inputs ? 2 : 0) + (options.saves_outputs ? 1 : 0)],
                      {},
                      {items.data(), items.size()}};
  if (core::thread_state().sizes_hidden)
    fail(name, "a custom op cannot be traced within a gradient rule; use register_primitive");
  if (ir::Interpreter* interpreter = core::thread_state().interpreter) {
    std::vector<Tensor> outputs = run_unrecorded(core::unbox<CustomRule>(rule), inputs, forward);
    if (!is_grad_enabled() || std::ranges::none_of(inputs, &Tensor::requires_grad)) return outputs;
    outputs = interpreter->attach_rule(call, outputs);
    ir::record(call, outputs);  // For backward passes within the interpreter.
    return outputs;
  }
  for (const Tensor& input : inputs) versions.push_back(input.requires_grad() ? input.version() : 0);
  std::vector<Tensor> outputs = run_unrecorded(core::unbox<CustomRule>(rule), inputs, forward);
  if (!is_grad_enabled()) return outputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].requires_grad() && inputs[i].version() != versions[i])
      fail(name, "forward changed input ", i, " in place, which requires a gradient; work on a clone()");
  }
  // All custom ops share one primitive, so it is the cell that names this one in errors.
  const CellGuard cell(name, place);
  ir::record(call, outputs);
  return outputs;
}

}  // namespace eagre::autograd
