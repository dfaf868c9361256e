// Under `jit` both functions of a custom op are traced.
#include "eagre/ops/view.hpp"
#include "grad/absence.hpp"
#include "grad/rule.hpp"
#include "ops/traced.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre::engine {
namespace {

using ir::Node, ir::NodeKind, ir::Nodes;

std::vector<Tensor> rule_of(const ir::Primitive& op, std::vector<Tensor> values, TensorList results,
                            TensorList gradients) {
  std::vector<uint8_t> wanted;
  for (Tensor& value : values) {
    wanted.push_back(static_cast<uint8_t>(value.requires_grad()));
    // A rule that calls `autograd::grad` expects inputs of which none is computed from another.
    if (value.requires_grad()) value = expand(value, value.sizes());
  }
  for (const TensorList more : {results, gradients}) values.insert(values.end(), more.begin(), more.end());
  return autodiff::run_rule(op, {}, wanted, results.size(), values);
}

}  // namespace

std::vector<Tensor> Trace::attach_rule(const ir::Call& call, TensorList outputs) {
  const std::vector<Tensor> inputs = call.inputs.vec();
  Nodes operands{nullptr, nullptr};
  for (const Tensor& input : inputs) {
    if (input.requires_grad()) operands.push_back(node_of(ops::current_value(input)));
  }
  Nodes values;
  for (const Tensor& output : outputs) values.push_back(node_of(ops::current_value(output)));
  operands[1] = builder().tuple(values);

  ir::FuncGraph* graph = nullptr;
  {
    const core::Override sealed(sealed_depth, depth());
    Frame frame(*this, "rule");
    ir::Builder& builder = frame.builder;
    graph = &builder.graph();
    Node* results = builder.parameter({});
    Node* seeds = builder.parameter({}, "dy", true);
    std::vector<Tensor> seen;
    std::vector<Tensor> given;
    Node* any_seed = builder.absent();
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor type = core::placeholder_like(outputs[i]);
      Node* seed = builder.get(seeds, i, type);
      any_seed = builder.sum(
          any_seed, autodiff::if_present(builder, builder.constant(core::constant(0, kFloat32)), seed));
      seen.push_back(opaque_value_of(builder.get(results, i, type), type));
      given.push_back(opaque_value_of(autodiff::or_zeros(builder, seed, type), type));
    }
    const std::vector<Tensor> gradients = rule_of(call.primitive, inputs, seen, given);
    Nodes items;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].requires_grad()) continue;
      items.push_back(gradients[i].defined()
                          ? autodiff::if_present(builder, node_of(ops::current_value(gradients[i])), any_seed)
                          : builder.absent());
    }
    builder.finish(builder.tuple(items));
  }

  operands[0] = builder().closure(*graph);
  Node* custom = builder().add({.kind = NodeKind::Custom, .label = builder().label}, operands);
  std::vector<Tensor> results;
  for (const Tensor& output : outputs) {
    const Tensor type = core::placeholder_like(output);
    results.push_back(value_of(builder().get(custom, results.size(), type), type, type.is_inexact()));
  }
  return results;
}

}  // namespace eagre::engine
