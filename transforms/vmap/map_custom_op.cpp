// Under `vmap` both functions of a custom op run on samples.
#include "eagre/ops.hpp"
#include "eagre/transforms.hpp"
#include "engine/custom/custom_rule.hpp"
#include "ops/traced.hpp"
#include "transforms/vmap/batch_interpreter.hpp"

namespace eagre::engine {
namespace {

using Tensors = std::vector<Tensor>;

// The rule for batches of the outputs, and of the inputs that `dims` marks.
autograd::BackwardFunction mapped(const autograd::BackwardFunction& rule, const VmapOptions::Dims& dims) {
  return [rule, dims](TensorList given_inputs, TensorList given_outputs, TensorList given_gradients) {
    Tensors inputs = given_inputs.vec();
    Tensors outputs = given_outputs.vec();
    Tensors gradients = given_gradients.vec();
    std::vector<detail::Slots> arguments;
    for (Tensor& input : inputs) arguments.push_back({&input});
    arguments.push_back(detail::slots_of(outputs, gradients));
    VmapOptions options{.in_dims = dims};
    options.in_dims.emplace_back(0);

    Tensors results;
    detail::run_mapped(
        arguments, [&] { return detail::slots_of(results = rule(inputs, outputs, gradients)); }, options);
    for (size_t i = 0; i < results.size() && i < dims.size(); ++i) {
      if (!dims[i] && results[i].defined()) results[i] = sum(results[i], 0);
    }
    return results;
  };
}

}  // namespace

Tensors BatchInterpreter::attach_rule(const ir::Call& call, TensorList outputs) {
  const CustomRule& rule = core::unbox<CustomRule>(call.inputs.back());
  Tensors operands;
  VmapOptions::Dims dims;
  for (size_t i = 0; i + 1 < call.inputs.size(); ++i) {
    const Tensor& input = call.inputs[i];
    const Tensor batch = batch_of(ops::current_value(input));
    operands.push_back(batch.defined() ? batch : input);
    dims.push_back(batch.defined() ? std::optional<int64_t>(0) : std::nullopt);
  }
  Tensors results;
  {
    const Outside outside(*this);
    for (const Tensor& output : outputs) results.push_back(as_batch(output));
    const auto computed = [&](TensorList /*operands*/) { return results; };
    results = autograd::custom_op(rule.name, operands, computed, mapped(rule.backward, dims));
  }
  for (Tensor& result : results) result = sample_of(result);
  return results;
}

}  // namespace eagre::engine
