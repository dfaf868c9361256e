#include "eagre/custom_op.hpp"

#include <algorithm>
#include <deque>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/record/gradient_sum.hpp"
#include "engine/record/opaque_history.hpp"
#include "engine/record/recorder.hpp"
#include "grad/rule.hpp"
#include "ops/apply.hpp"
#include "transforms/jit/custom_rule.hpp"
#include "transforms/vmap/custom_rule.hpp"

namespace eagre::autograd {
namespace {

using core::impl;

// A result that shared memory with another tensor could be changed in place behind that tensor's history.
// NOLINTNEXTLINE(performance-unnecessary-value-param): only a handle that is given up can be the sole one.
Tensor unshared(std::string_view op, Tensor result) {
  if (!result.defined()) fail(op, "forward returned an undefined tensor");
  const bool is_fresh = core::has_data(result) && core::is_sole_owner(result) && !result.requires_grad();
  return is_fresh ? core::alias(result) : clone(result);
}

// `inputs` are those of the op's inputs that the user's rule has seen.
void set_checked(std::string_view op, const ir::Backward& backward, TensorList inputs,
                 std::vector<Tensor> gradients) {
  if (gradients.size() != inputs.size())
    fail(op, "the gradient rule returned ", gradients.size(), " gradients for ", inputs.size(), " inputs");
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!backward.wants(i) || !gradients[i].defined()) continue;
    const core::TensorImpl& gradient = impl(gradients[i]);
    if (gradient.dtype != impl(inputs[i]).dtype || !(gradient.sizes == impl(inputs[i]).sizes)) {
      fail(op, "the gradient rule returned ", gradient.dtype, gradient.sizes, " for input ", i, ", which is ",
           impl(inputs[i]).dtype, impl(inputs[i]).sizes);
    }
    backward.set(i, std::move(gradients[i]));
  }
}

// Headers of its own let a rule call `requires_grad_` or `view` without touching what a retained graph holds.
std::vector<Tensor> lend(TensorList saved) {
  std::vector<Tensor> values = saved.vec();
  for (Tensor& value : values) {
    if (value.defined() && core::has_data(value) && !impl(value).history) value = core::alias(value);
  }
  return values;
}

struct CustomRule {
  std::string name;
  BackwardFunction backward;
  core::Ref<core::Scope> scope;
};

// Inputs: the user's, then the rule. It is only ever recorded, since its results precede it.
struct Custom final : ir::Primitive {
  constexpr Custom(bool saves_inputs, bool saves_outputs)
      : Primitive("custom_op", {.rule = ir::Rule::Late,
                                .reads_inputs = saves_inputs ? UINT32_MAX : 0,
                                .reads_outputs = saves_outputs ? UINT32_MAX : 0}) {}

  void infer(const ir::Call& call, ir::Outputs /*outputs*/) const override {
    fail(core::unbox<CustomRule>(call.inputs.back()).name,
         "a custom op cannot be traced within a gradient rule; use register_primitive");
  }
  void compute(const ir::Call& call, ir::Outputs outputs) const override { infer(call, outputs); }
  void gradient(const ir::Backward& backward) const override {
    const CustomRule& rule = core::unbox<CustomRule>(backward.inputs.back());
    const core::Override in_scope(core::thread_state().scope, rule.scope.get());
    const TensorList inputs = backward.inputs.slice(0, backward.inputs.size() - 1);
    // Copies, since a gradient may be shared with other ops and the rule may write to it.
    std::vector<Tensor> given = backward.output_gradients.vec();
    for (size_t i = 0; i < given.size(); ++i)
      given[i] = given[i].defined() ? clone(given[i]) : zeros_like(backward.outputs[i]);
    set_checked(rule.name, backward, inputs, rule.backward(lend(inputs), lend(backward.outputs), given));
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
  }
};

constexpr std::array<Custom, 4> kCustom = {{{false, false}, {false, true}, {true, false}, {true, true}}};

std::vector<Tensor> run_unrecorded(std::string_view name, TensorList inputs, const ForwardFunction& forward) {
  const NoGradGuard no_recording;
  std::vector<Tensor> outputs = forward(inputs);
  for (Tensor& output : outputs) output = unshared(name, std::move(output));
  return outputs;
}

// Under `vmap` both functions run on samples. The record serves backward passes within it.
std::vector<Tensor> map_custom_op(engine::BatchInterpreter& level, const ir::Call& call, TensorList inputs,
                                  const ForwardFunction& forward) {
  const CustomRule& rule = core::unbox<CustomRule>(call.inputs.back());
  std::vector<Tensor> outputs = run_unrecorded(rule.name, inputs, forward);
  if (!is_grad_enabled() || std::ranges::none_of(inputs, &Tensor::requires_grad)) return outputs;
  outputs = engine::map_custom_rule(level, rule.name, inputs, outputs, rule.backward);
  engine::record(call, outputs);
  return outputs;
}

// Under `jit` both functions are traced. The record serves backward passes within the trace.
std::vector<Tensor> trace_custom_op(engine::Trace& trace, std::string_view name, const ir::Call& call,
                                    TensorList inputs, const ForwardFunction& forward) {
  std::vector<Tensor> outputs = run_unrecorded(name, inputs, forward);
  if (!is_grad_enabled() || std::ranges::none_of(inputs, &Tensor::requires_grad)) return outputs;
  std::vector<Tensor> operands;
  std::vector<uint8_t> wanted;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    operands.push_back(call.inputs[i]);
    wanted.push_back(static_cast<uint8_t>(call.inputs[i].requires_grad()));
  }
  outputs =
      engine::trace_custom_rule(trace, operands, outputs, [&](TensorList results, TensorList gradients) {
        // A rule that calls `autograd::grad` expects inputs of which none is computed from another.
        std::vector<Tensor> values = operands;
        for (Tensor& value : values) {
          if (value.requires_grad()) value = expand(value, value.sizes());
        }
        for (const TensorList more : {results, gradients})
          values.insert(values.end(), more.begin(), more.end());
        return autodiff::run_rule(call.primitive, {}, wanted, results.size(), values);
      });
  engine::record(call, outputs);
  return outputs;
}

// Attributes: for each dimension of each input, which of them is the first of that size, or 0 for a size
// of 1. The rule is thus traced, and the shapes of its results are checked, for each pattern of equal sizes.
class UserPrimitive final : public ir::Primitive {
 public:
  explicit UserPrimitive(const PrimitiveDefinition& definition)
      : Primitive(definition.name), definition_(definition) {}

  Tensor operator()(TensorList inputs) const {
    if (inputs.empty()) fail(name(), "expected at least one input");
    ir::Attributes pattern;
    core::Shape sizes{1};
    for (const Tensor& input : inputs) sizes.append(impl(input).sizes);
    for (size_t i = 1; i < sizes.size(); ++i)
      pattern.push_back(std::ranges::find(sizes, sizes[i]) - sizes.begin());
    return std::move(ops::apply_list(*this, pattern, inputs, 1)[0]);
  }

  void infer(const ir::Call& call, ir::Outputs outputs) const override {
    const Tensor& first = call.inputs[0];
    outputs[0] = definition_.sizes
                     ? core::placeholder(definition_.sizes(arguments(call)), first.dtype(), name())
                     : core::placeholder_like(first);
  }
  void compute(const ir::Call& call, ir::Outputs outputs) const override {
    const Tensor result = unshared(name(), definition_.forward(arguments(call)));
    if (result.dtype() != outputs[0].dtype() || result.sizes() != outputs[0].sizes()) {
      fail(name(), "forward returned ", result.dtype(), result.sizes(), " where ", outputs[0].dtype(),
           outputs[0].sizes(), " was declared");
    }
    core::adopt_memory(outputs[0], result);
  }
  void gradient(const ir::Backward& backward) const override {
    if (!definition_.backward) return Primitive::gradient(backward);
    set_checked(name(), backward, backward.inputs,
                definition_.backward(backward.inputs, backward.y(), backward.dy()));
  }

 private:
  static std::vector<Tensor> arguments(const ir::Call& call) {
    std::vector<Tensor> inputs(call.inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = call.inputs[i];
    return inputs;
  }

  const PrimitiveDefinition& definition_;
};

struct Registration {
  explicit Registration(PrimitiveDefinition given) : definition(std::move(given)) {}

  PrimitiveDefinition definition;
  UserPrimitive primitive{definition};
};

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
  std::vector<Tensor> outputs;
  if (engine::Trace* trace = engine::Trace::current())
    return trace_custom_op(*trace, name, call, inputs, forward);
  if (auto* level = dynamic_cast<engine::BatchInterpreter*>(core::thread_state().interpreter))
    return map_custom_op(*level, call, inputs, forward);
  if (core::thread_state().interpreter != nullptr) call.primitive.infer(call, outputs);
  for (const Tensor& input : inputs) versions.push_back(input.requires_grad() ? input.version() : 0);
  outputs = run_unrecorded(name, inputs, forward);
  if (!is_grad_enabled()) return outputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].requires_grad() && inputs[i].version() != versions[i])
      fail(name, "forward changed input ", i, " in place, which requires a gradient; work on a clone()");
  }
  // All custom ops share one primitive, so it is the cell that names this one in errors.
  const CellGuard cell(name, place);
  engine::record(call, outputs);
  return outputs;
}

std::function<Tensor(TensorList)> register_primitive(PrimitiveDefinition definition) {
  if (definition.name.empty() || !definition.forward)
    fail("register_primitive", "a primitive needs a name and a forward function");
  // Never destroyed, since cached plans point at primitives.
  static auto* const registrations = new std::deque<Registration>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return std::cref(registrations->emplace_back(std::move(definition)).primitive);
}

}  // namespace eagre::autograd
