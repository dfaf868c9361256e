#include "grad/rule.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "grad/absence.hpp"
#include "grad/rule_graph.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::autodiff {
namespace {

using core::impl;
using ir::Builder, ir::Node, ir::NodeKind, ir::Nodes;

void check_gradient(std::string_view op, size_t input, const Tensor& value, const Tensor& gradient) {
  if (impl(gradient).dtype == impl(value).dtype && impl(gradient).sizes == impl(value).sizes) return;
  fail(op, "the gradient rule gave ", impl(gradient).dtype, impl(gradient).sizes, " for input ", input,
       ", which is ", impl(value).dtype, impl(value).sizes);
}

// The inputs and then the results, each marked with the slot in which a record would keep it.
Nodes saved_values(Builder& builder, const RuleSite& site, ArrayRef<Tensor> examples) {
  Nodes values(site.inputs);
  values.append(site.outputs);
  for (size_t slot = 0; slot < values.size(); ++slot) {
    if (values[slot] == nullptr) continue;
    values[slot] = builder.add({.kind = NodeKind::Saved,
                                .index = static_cast<int32_t>(slot),
                                .example = examples[slot],
                                .label = builder.label},
                               values[slot]);
  }
  return values;
}

Nodes defer_rule(Builder& builder, const RuleSite& site, Nodes operands) {
  const ir::Operation& application = site.application;
  // An op that did not run, for want of an input, has no values for its rule.
  for (size_t i = site.inputs.size() + site.outputs.size(); i < operands.size(); ++i) {
    if (operands[i] != nullptr && site.outputs[0]->may_be_absent)
      operands[i] = if_present(builder, operands[i], site.outputs[0]);
  }
  Node* late = builder.add({.kind = NodeKind::LateRule,
                            .primitive = application.primitive,
                            .attributes = application.attributes,
                            .call = application.call,
                            .wanted = site.wanted,
                            .label = builder.label},
                           operands);
  Nodes gradients(site.inputs.size());
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (site.wanted[i] != 0) gradients[i] = builder.get(late, i, application.call->inputs[i]);
  }
  return gradients;
}

// Whether `value` is absent whenever `source` is, through the applications made since `first_id`. A shape
// does not count, since it may become a constant.
bool depends_on(const Node& value, const Node& source, size_t first_id) {
  std::unordered_set<const Node*> seen;
  for (std::vector<const Node*> pending{&value}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node == &source) return true;
    if (node == nullptr || node->id() < first_id || node->applies(ops::shape_of_primitive()) ||
        !seen.insert(node).second)
      continue;
    pending.insert(pending.end(), node->inputs().begin(), node->inputs().end());
  }
  return false;
}

Nodes insert_rule(Builder& builder, const RuleSite& site, ArrayRef<Node*> operands,
                  core::SmallVector<Tensor, 8> examples) {
  const size_t first_id = builder.graph().manager().node_count();
  examples.resize(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i] == nullptr) examples[i] = Tensor();
  }
  Nodes gradients =
      rule_graph(site.application, site.wanted, site.outputs.size(), examples)->insert(builder, operands);
  // A rule that gives zeros need not read the gradient of the result, and must still give none for none.
  Node* given = site.output_gradients[0];
  for (Node*& gradient : gradients) {
    if (gradient != nullptr && given != nullptr && given->may_be_absent &&
        !depends_on(*gradient, *given, first_id))
      gradient = if_present(builder, gradient, given);
  }
  return gradients;
}

}  // namespace

core::DimSet broadcast_dims_of(const ir::Primitive& primitive, const Tensor& input, const Tensor& output) {
  if (!primitive.traits().broadcasts || !input.defined() || impl(input).kind != core::ValueKind::Array)
    return 0;
  return impl(input).sizes == impl(output).sizes
             ? 0
             : core::broadcast_dims(impl(input).sizes, impl(output).sizes);
}

std::vector<Tensor> run_rule(const ir::Primitive& primitive, IntArrayRef attributes, ArrayRef<uint8_t> wanted,
                             size_t outputs, TensorList values) {
  const size_t inputs = wanted.size();
  core::SmallVector<core::DimSet, 8> broadcast_dims;
  for (size_t i = 0; i < inputs; ++i)
    broadcast_dims.push_back(broadcast_dims_of(primitive, values[i], values[inputs]));
  std::vector<Tensor> gradients(inputs);
  primitive.gradient({.attributes = attributes,
                      .inputs = values.slice(0, inputs),
                      .outputs = values.slice(inputs, outputs),
                      .output_gradients = values.slice(inputs + outputs),
                      .broadcast_dims = broadcast_dims,
                      .wanted = wanted,
                      .input_gradients = gradients});
  for (size_t i = 0; i < inputs; ++i) {
    if (wanted[i] == 0) gradients[i] = Tensor();
    if (gradients[i].defined()) check_gradient(primitive.name(), i, values[i], gradients[i]);
  }
  return gradients;
}

Nodes expand_rule(Builder& builder, const RuleSite& site, bool defers_failure) {
  const ir::CallExample& call = *site.application.call;
  core::SmallVector<Tensor, 8> examples(call.inputs);
  examples.append(call.outputs);
  Nodes operands = saved_values(builder, site, examples);
  operands.append(site.output_gradients);
  examples.append(call.outputs);

  // A traced rule treats an absent gradient differently from a present one, so it must know which it has.
  const auto is_uncertain = [](const Node* gradient) {
    return gradient != nullptr && gradient->may_be_absent;
  };
  const bool is_late =
      site.application.primitive->traits().rule == ir::Rule::Late ||
      (site.output_gradients.size() > 1 && std::ranges::any_of(site.output_gradients, is_uncertain));
  if (is_late) return defer_rule(builder, site, operands);
  try {
    return insert_rule(builder, site, operands, std::move(examples));
  } catch (const Error&) {
    if (!defers_failure) throw;
    return defer_rule(builder, site, operands);
  }
}

}  // namespace eagre::autodiff
