// The primitives that `register_primitive` makes.
#include <algorithm>
#include <deque>
#include <mutex>

#include "engine/custom/custom_rule.hpp"
#include "ops/apply.hpp"

namespace eagre::autograd {
namespace {

using core::impl;
using engine::set_checked, engine::unshared;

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
