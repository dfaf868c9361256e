// The primitives that `register_primitive` makes.
//
// A rule may read C++ variables, and plans outlive their values. So each call that may be recorded traces the
// rule beside the kernel, and passes the constants that it finds as further inputs.
#include <algorithm>
#include <deque>
#include <mutex>

#include "eagre/autograd.hpp"
#include "engine/custom/custom_rule.hpp"
#include "engine/custom/forward_watcher.hpp"
#include "engine/custom/traced_rule.hpp"
#include "ops/apply.hpp"

namespace eagre::autograd {
namespace {

using core::impl;
using engine::set_checked, engine::TracedRule, engine::unshared;

// The forms that one rule has taken. There are several only if it branches, or for several dtypes and ranks.
class Rules {
 public:
  int64_t index_of(TracedRule rule) {
    const std::scoped_lock lock(mutex_);
    const int64_t index = std::ranges::find(all_, rule) - all_.begin();
    if (index == std::ssize(all_)) all_.push_back(std::move(rule));
    return index;
  }
  TracedRule at(int64_t index) {
    const std::scoped_lock lock(mutex_);
    return all_[index];
  }

 private:
  std::mutex mutex_;
  std::vector<TracedRule> all_;
};

// Inputs: the user's, then the constants of the rule. Attributes: those of `Attribute`, and then for each
// dimension of each input, which of them is the first of that size, or 0 for a size of 1. The shapes of the
// rule's results are thus checked for each pattern of equal sizes.
class UserPrimitive final : public ir::Primitive {
 public:
  enum Attribute : uint8_t { InputCount, RecordingIsOn, RuleIndex };

  UserPrimitive(const PrimitiveDefinition& definition, Rules& rules, ir::Rule when)
      : Primitive(definition.name, {.rule = when, .reads_outputs = 1, .runs_user_code = true}),
        definition_(definition),
        rules_(rules) {}

  Tensor result_for(TensorList inputs) const {
    return definition_.sizes ? core::placeholder(definition_.sizes(inputs), inputs[0].dtype(), name())
                             : core::placeholder_like(inputs[0]);
  }

  void infer(const ir::Call& call, ir::Outputs outputs) const override {
    outputs[0] = result_for(arguments(call));
  }
  void compute(const ir::Call& call, ir::Outputs outputs) const override {
    const std::vector<Tensor> inputs = arguments(call);
    const auto watched_forward = [&] {
      const engine::ForwardWatcher watcher(name(), inputs, call.attributes[RecordingIsOn] != 0);
      return definition_.forward(inputs);
    };
    const Tensor result = unshared(name(), watched_forward());
    if (result.dtype() != outputs[0].dtype() || result.sizes() != outputs[0].sizes()) {
      fail(name(), "forward returned ", result.dtype(), result.sizes(), " where ", outputs[0].dtype(),
           outputs[0].sizes(), " was declared");
    }
    core::adopt_memory(outputs[0], result);
  }
  void gradient(const ir::Backward& backward) const override {
    if (!definition_.backward) return Primitive::gradient(backward);
    const TensorList inputs = backward.inputs.slice(0, backward.attributes[InputCount]);
    std::vector<Tensor> constants = backward.inputs.slice(inputs.size()).vec();
    const TracedRule rule = traits().rule == ir::Rule::Late
                                ? TracedRule(definition_, inputs, backward.y(), constants)
                                : rules_.at(backward.attributes[RuleIndex]);
    set_checked(name(), backward, inputs, rule.replay(inputs, backward.y(), backward.dy(), constants));
  }

 private:
  static std::vector<Tensor> arguments(const ir::Call& call) {
    std::vector<Tensor> inputs = call.inputs.vec();
    inputs.resize(call.attributes[InputCount]);
    return inputs;
  }

  const PrimitiveDefinition& definition_;
  Rules& rules_;
};

class Registration {
 public:
  explicit Registration(PrimitiveDefinition definition) : definition_(std::move(definition)) {}

  Tensor operator()(TensorList inputs) {
    if (inputs.empty()) fail(definition_.name, "expected at least one input");
    std::vector<Tensor> constants;
    const std::optional<int64_t> rule = definition_.backward ? try_trace(inputs, constants) : 0;
    std::vector<Tensor> operands = inputs.vec();
    if (rule) operands.insert(operands.end(), constants.begin(), constants.end());

    ir::Attributes attributes{std::ssize(inputs), is_grad_enabled() ? 1 : 0, rule.value_or(0)};
    core::Shape sizes{1};
    for (const Tensor& operand : operands) sizes.append(impl(operand).sizes);
    for (size_t i = 1; i < sizes.size(); ++i)
      attributes.push_back(std::ranges::find(sizes, sizes[i]) - sizes.begin());
    return std::move(ops::apply_list(rule ? traced_ : late_, attributes, operands, 1)[0]);
  }

 private:
  // A faulty rule is no fault until a backward pass needs it, and fails again there.
  std::optional<int64_t> try_trace(TensorList inputs, std::vector<Tensor>& constants) {
    const bool is_in_trace = core::thread_state().trace != nullptr;
    if (!is_grad_enabled() || (!is_in_trace && std::ranges::none_of(inputs, &Tensor::requires_grad)))
      return {};
    try {
      return rules_.index_of({definition_, inputs, traced_.result_for(inputs), constants});
    } catch (const std::exception&) {
      return {};
    }
  }

  PrimitiveDefinition definition_;
  Rules rules_;
  UserPrimitive traced_{definition_, rules_, ir::Rule::Traced};
  // For a call whose rule has not been traced, such as one within another rule. Each pass traces it afresh.
  UserPrimitive late_{definition_, rules_, ir::Rule::Late};
};

}  // namespace

std::function<Tensor(TensorList)> register_primitive(PrimitiveDefinition definition) {
  if (definition.name.empty() || !definition.forward)
    fail("register_primitive", "a primitive needs a name and a forward function");
  // Never destroyed, since cached plans point at primitives.
  static auto* const registrations = new std::deque<Registration>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return std::ref(registrations->emplace_back(std::move(definition)));
}

}  // namespace eagre::autograd
