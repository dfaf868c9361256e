#include "transforms/jit/custom_rule.hpp"

#include "grad/absence.hpp"
#include "ops/traced.hpp"

namespace eagre::engine {

using ir::Node, ir::NodeKind, ir::Nodes;

std::vector<Tensor> trace_custom_rule(Trace& trace, TensorList inputs, TensorList outputs, TracedRule rule) {
  Nodes operands{nullptr, nullptr};
  for (const Tensor& input : inputs) {
    if (input.requires_grad()) operands.push_back(trace.node_of(ops::current_value(input)));
  }
  Nodes values;
  for (const Tensor& output : outputs) values.push_back(trace.node_of(ops::current_value(output)));
  operands[1] = trace.builder().tuple(values);

  ir::FuncGraph* graph = nullptr;
  {
    const core::Override sealed(trace.sealed_depth, trace.depth());
    Trace::Frame frame(trace, "rule");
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
      seen.push_back(trace.opaque_value_of(builder.get(results, i, type), type));
      given.push_back(trace.opaque_value_of(autodiff::or_zeros(builder, seed, type), type));
    }
    const std::vector<Tensor> gradients = rule(seen, given);
    Nodes items;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].requires_grad()) continue;
      items.push_back(
          gradients[i].defined()
              ? autodiff::if_present(builder, trace.node_of(ops::current_value(gradients[i])), any_seed)
              : builder.absent());
    }
    builder.finish(builder.tuple(items));
  }

  ir::Builder& builder = trace.builder();
  operands[0] = builder.closure(*graph);
  Node* custom = builder.add({.kind = NodeKind::Custom, .label = builder.label}, operands);
  std::vector<Tensor> results;
  for (const Tensor& output : outputs) {
    const Tensor type = core::placeholder_like(output);
    results.push_back(
        trace.value_of(builder.get(custom, results.size(), type), type, type.is_floating_point()));
  }
  return results;
}

}  // namespace eagre::engine
