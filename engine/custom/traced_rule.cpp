#include "engine/custom/traced_rule.hpp"

#include <algorithm>

#include "ir/interpreter.hpp"
#include "ops/apply.hpp"

namespace eagre::engine {

class TracedRule::Tracer final : public ir::Interpreter {
 public:
  Tracer(std::vector<Step>& steps, std::vector<Tensor> arguments, std::vector<Tensor>& constants)
      : steps_(steps), values_(std::move(arguments)), constants_(constants) {}

  Operand operand_of(const Tensor& value) {
    if (!value.defined()) return ~0;
    const auto found =
        std::ranges::find_if(values_, [&](const Tensor& known) { return known.is_same(value); });
    if (found != values_.end()) return found - values_.begin();
    constants_.push_back(value.requires_grad() && core::has_data(value) ? core::alias(value) : value);
    return ~std::ssize(constants_);
  }

  void apply(const ir::Call& call, ir::Outputs outputs) override {
    const core::Override sizes_visible(core::thread_state().sizes_hidden, false);
    call.primitive.infer(call, outputs);
    Step& step = steps_.emplace_back(Step{&call.primitive, call.attributes.vec(), {}, outputs.size()});
    for (size_t i = 0; i < call.inputs.size(); ++i) step.operands.push_back(operand_of(call.inputs[i]));
    values_.insert(values_.end(), outputs.begin(), outputs.end());
  }
  // Nothing is ever written, so a value stands for itself.
  Tensor alias(const Tensor& value) override { return value; }

 private:
  std::vector<Step>& steps_;
  std::vector<Tensor> values_;
  std::vector<Tensor>& constants_;
};

TracedRule::TracedRule(const autograd::PrimitiveDefinition& op, TensorList inputs, const Tensor& result,
                       std::vector<Tensor>& constants) {
  std::vector<Tensor> arguments;
  for (const Tensor& input : inputs) arguments.push_back(core::placeholder_like(input));
  arguments.insert(arguments.end(), {core::placeholder_like(result), core::placeholder_like(result)});
  Tracer tracer(steps_, arguments, constants);
  const core::Override state(core::thread_state(), {.grad_enabled = false,
                                                    .sizes_hidden = true,
                                                    .scope = core::thread_state().scope,
                                                    .interpreter = &tracer});
  const TensorList given = TensorList(arguments).slice(0, inputs.size());
  for (const Tensor& gradient : op.backward(given, arguments[inputs.size()], arguments.back()))
    gradients_.push_back(tracer.operand_of(gradient));
}

std::vector<Tensor> TracedRule::replay(TensorList inputs, const Tensor& result, const Tensor& gradient,
                                       TensorList constants) const {
  std::vector<Tensor> values = inputs.vec();
  values.insert(values.end(), {result, gradient});
  const auto values_of = [&](const std::vector<Operand>& operands) {
    std::vector<Tensor> found;
    found.reserve(operands.size());
    for (const Operand operand : operands)
      found.push_back(operand >= 0 ? values[operand] : operand == ~0 ? Tensor() : constants[~operand - 1]);
    return found;
  };
  for (const Step& step : steps_) {
    for (Tensor& made :
         ops::apply_list(*step.primitive, step.attributes, values_of(step.operands), step.results))
      values.push_back(std::move(made));
  }
  return values_of(gradients_);
}

}  // namespace eagre::engine
