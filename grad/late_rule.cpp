#include "grad/late_rule.hpp"

#include <algorithm>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"

namespace eagre::autodiff {
namespace {

// What a `LateRule` node does with its inputs.
struct RuleCall {
  const ir::Primitive* primitive;
  ir::Attributes attributes;
  core::SmallVector<uint8_t, 4> wanted;
};

// Inputs: a `RuleCall`, then its values. Only its gradient is ever run.
struct RuleAsOp final : ir::Primitive {
  constexpr RuleAsOp() : Primitive("late_rule", {.rule = ir::Rule::Late}) {}

  void compute(const ir::Call& /*call*/, ir::Outputs /*outputs*/) const override {}

  void gradient(const ir::Backward& backward) const override {
    const bool creates_graph = is_grad_enabled();
    const InferenceMode recording(false);
    // Each variable is a new tensor, so that two inputs that depend on each other get partial derivatives.
    std::vector<Tensor> values = backward.inputs.slice(1).vec();
    std::vector<Tensor> variables;
    std::vector<size_t> positions;
    for (size_t i = 0; i < values.size(); ++i) {
      if (!backward.wants(i + 1) || !values[i].defined()) continue;
      values[i] = values[i].requires_grad() ? clone(values[i]) : values[i].detach().requires_grad_();
      variables.push_back(values[i]);
      positions.push_back(i + 1);
    }

    const RuleCall& rule = core::unbox<RuleCall>(backward.inputs[0]);
    const std::vector<Tensor> results = run_late_rule(*rule.primitive, rule.attributes, rule.wanted, values);
    std::vector<Tensor> roots;
    std::vector<Tensor> seeds;
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i].requires_grad() || !backward.output_gradients[i].defined()) continue;
      roots.push_back(results[i]);
      seeds.push_back(backward.output_gradients[i]);
    }
    if (roots.empty() || variables.empty()) return;
    std::vector<Tensor> gradients =
        autograd::grad(roots, variables, seeds, creates_graph, creates_graph, true);
    for (size_t i = 0; i < positions.size(); ++i) backward.set(positions[i], std::move(gradients[i]));
  }
};

}  // namespace

std::vector<Tensor> run_late_rule(const ir::Primitive& primitive, IntArrayRef attributes,
                                  ArrayRef<uint8_t> wanted, TensorList values) {
  const size_t outputs = (values.size() - wanted.size() + primitive.traits().auxiliary_outputs) / 2;
  if (std::ranges::none_of(values.slice(wanted.size() + outputs), &Tensor::defined)) return {};
  return run_rule(primitive, attributes, wanted, outputs, values);
}

ir::Nodes differentiate_late_rule(ir::Builder& builder, const RuleSite& site) {
  const ir::Operation& rule = site.application;
  ir::Nodes operands{builder.constant(
      core::box(std::make_shared<RuleCall>(RuleCall{rule.primitive, rule.attributes, rule.wanted})))};
  operands.append(site.inputs);
  operands.resize(operands.size() + site.output_gradients.size());
  operands.append(site.output_gradients);
  ir::Operation late{.kind = ir::NodeKind::LateRule,
                     .primitive = &ops::kPrimitive<RuleAsOp>,
                     .wanted = {0},
                     .label = builder.label};
  late.wanted.append(site.wanted);
  ir::Node* node = builder.add(std::move(late), operands);

  ir::Nodes gradients(site.inputs.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (site.wanted[i] != 0) gradients[i] = builder.get(node, i + 1, site.inputs[i]->example);
  }
  return gradients;
}

}  // namespace eagre::autodiff
