#include "eagre/custom_op.hpp"

#include <deque>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/recorder.hpp"
#include "ops/apply.hpp"

namespace eagre::autograd {
namespace {

using core::impl;

// A result that shared memory with another tensor could be changed in place behind that tensor's history.
Tensor unshared(std::string_view op, Tensor result) {
  if (!result.defined()) fail(op, "forward returned an undefined tensor");
  const bool is_fresh = core::has_data(result) && core::is_sole_owner(result) && !result.requires_grad();
  return is_fresh ? core::alias(result) : clone(result);
}

// `first` is the number of the op's inputs that the user's rule does not see.
void set_checked(std::string_view op, const ir::Backward& backward, size_t first,
                 std::vector<Tensor> gradients) {
  const TensorList inputs = backward.inputs.slice(first);
  if (gradients.size() != inputs.size())
    fail(op, "the gradient rule returned ", gradients.size(), " gradients for ", inputs.size(), " inputs");
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!backward.wants(first + i) || !gradients[i].defined()) continue;
    const core::TensorImpl& gradient = impl(gradients[i]);
    if (gradient.dtype != impl(inputs[i]).dtype || !(gradient.sizes == impl(inputs[i]).sizes)) {
      fail(op, "the gradient rule returned ", gradient.dtype, gradient.sizes, " for input ", i, ", which is ",
           impl(inputs[i]).dtype, impl(inputs[i]).sizes);
    }
    const bool has_stray_history = !is_grad_enabled() && gradients[i].requires_grad();
    backward.set(first + i, has_stray_history ? gradients[i].detach() : std::move(gradients[i]));
  }
}

struct CustomRule {
  std::string name;
  BackwardFunction backward;
};

// Inputs: the rule, then the user's. It is only ever recorded, since its results precede it.
struct Custom final : ir::Primitive {
  constexpr Custom(bool saves_inputs, bool saves_outputs)
      : Primitive("custom_op", {.rule = ir::Rule::Late,
                                .reads_inputs = saves_inputs ? UINT32_MAX : 0,
                                .reads_outputs = saves_outputs ? UINT32_MAX : 0}) {}

  void infer(const ir::Call& call, ir::Outputs /*outputs*/) const override {
    fail(core::unbox<CustomRule>(call.inputs[0]).name,
         "a custom op cannot be traced; use register_primitive");
  }
  void compute(const ir::Call& call, ir::Outputs outputs) const override { infer(call, outputs); }
  void gradient(const ir::Backward& backward) const override {
    const CustomRule& rule = core::unbox<CustomRule>(backward.inputs[0]);
    // Copies, since a gradient may be shared with other ops and the rule may write to it.
    std::vector<Tensor> gradients = backward.output_gradients.vec();
    for (size_t i = 0; i < gradients.size(); ++i)
      gradients[i] = gradients[i].defined() ? clone(gradients[i]) : zeros_like(backward.outputs[i]);
    set_checked(rule.name, backward, 1, rule.backward(backward.inputs.slice(1), backward.outputs, gradients));
  }
};

constexpr std::array<Custom, 4> kCustom = {{{false, false}, {false, true}, {true, false}, {true, true}}};

// Attributes: for each input, the dimensions along which it broadcasts to the first, or -1. The rule is thus
// traced, and its results checked, for each pattern of shapes.
class UserPrimitive final : public ir::Primitive {
 public:
  explicit UserPrimitive(const PrimitiveDefinition& definition)
      : Primitive(definition.name), definition_(definition) {}

  Tensor operator()(TensorList inputs) const {
    if (inputs.empty()) fail(name(), "expected at least one input");
    ir::Attributes pattern;
    const IntArrayRef first = impl(inputs[0]).sizes;
    for (const Tensor& input : inputs) {
      const IntArrayRef sizes = impl(input).sizes;
      pattern.push_back(core::broadcasts_to(sizes, first) ? int64_t{core::broadcast_dims(sizes, first)} : -1);
    }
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
    set_checked(name(), backward, 0, definition_.backward(backward.inputs, backward.y(), backward.dy()));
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
                              BackwardFunction backward, CustomOpOptions options) {
  if (!forward || !backward) fail(name, "a custom op needs both a forward and a backward function");
  const Tensor rule =
      core::box(std::make_shared<CustomRule>(CustomRule{std::string(name), std::move(backward)}));
  core::SmallVector<const Tensor*, 8> items{&rule};
  std::vector<int64_t> versions;
  for (const Tensor& input : inputs) items.push_back(&input);
  const ir::Call call{kCustom[(options.saves_inputs ? 2 : 0) + (options.saves_outputs ? 1 : 0)],
                      {},
                      {items.data(), items.size()}};
  std::vector<Tensor> outputs;
  if (core::thread_state().interpreter != nullptr) call.primitive.infer(call, outputs);
  {
    const NoGradGuard no_recording;
    for (const Tensor& input : inputs) versions.push_back(input.requires_grad() ? input.version() : 0);
    outputs = forward(inputs);
    for (Tensor& output : outputs) output = unshared(name, std::move(output));
  }
  if (!is_grad_enabled()) return outputs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].requires_grad() && inputs[i].version() != versions[i])
      fail(name, "forward changed input ", i, " in place, which requires a gradient; work on a clone()");
  }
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
