#include "grad/passes/simplify.hpp"

#include "core/tensor_impl.hpp"
#include "grad/absence.hpp"
#include "ir/pass.hpp"
#include "ops/elementwise/arithmetic.hpp"
#include "ops/memory.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::autodiff {
namespace {

using ir::Builder, ir::Node, ir::NodeKind, ir::NodePass;

bool is_plain_sum(const Node& sum) {
  return !sum.input(0)->may_be_absent && !sum.input(1)->may_be_absent && sum.example.defined() &&
         sum.example.is_floating_point();
}

Node* sum_to_addition(Node& sum, Builder& builder) {
  if (!is_plain_sum(sum)) return nullptr;
  const ir::CallExample example{{sum.example, sum.example}, {sum.example}};
  return builder.apply(ops::add_primitive(), {}, sum.inputs(), std::make_shared<ir::CallExample>(example));
}

// A term that only passes through other rules is left alone, since they could lie in another segment, and
// where segments are cut must not change the rounding.
Node* sum_to_accumulation(Node& sum, Builder& builder) {
  const Node& term = *sum.input(1);
  if (!is_plain_sum(sum) || term.kind != NodeKind::Apply || !term.primitive->traits().accumulates)
    return nullptr;
  // Adding in place would round a 16-bit sum after each of the term's parts.
  if (sum.example.dtype() < kFloat32) return nullptr;
  if (term.users().size() > 1 || term.label.origin != sum.label.origin) return nullptr;
  ir::Operation accumulation = term;
  accumulation.kind = NodeKind::Accumulate;
  ir::Nodes inputs{sum.input(0)};
  inputs.append(term.inputs());
  return builder.add(std::move(accumulation), inputs);
}

// An elementwise result is dense, so putting it in the place of a copy leaves the layout as it was.
bool is_elementwise(const Node& node) {
  return node.kind == NodeKind::Apply && node.primitive->traits().elementwise;
}

Node* cancel_negations(Node& outer, Builder& /*builder*/) {
  const Node& inner = *outer.input(0);
  return inner.applies(ops::neg_primitive()) && is_elementwise(*inner.input(0)) ? inner.input(0) : nullptr;
}

Node* subtract_negation(Node& addition, Builder& builder) {
  const Node& negation = *addition.input(1);
  if (!negation.applies(ops::neg_primitive())) return nullptr;
  return builder.apply(ops::sub_primitive(), {}, {addition.input(0), negation.input(0)}, addition.call);
}

Node* drop_factor_of_one(Node& product, Builder& /*builder*/) {
  const Node& factor = *product.input(1);
  if (!is_fixed_number(factor) || !is_elementwise(*product.input(0))) return nullptr;
  const core::TensorImpl& value = core::impl(factor.example);
  return core::read_element(value.data_as<std::byte>(), value.dtype).to<double>() == 1 ? product.input(0)
                                                                                       : nullptr;
}

Node* cancel_permutations(Node& outer, Builder& /*builder*/) {
  const Node& inner = *outer.input(0);
  if (!inner.applies(ops::permute_primitive())) return nullptr;
  for (int64_t dim = 0; dim < std::ssize(outer.attributes); ++dim) {
    if (inner.attributes[outer.attributes[dim]] != dim) return nullptr;
  }
  return inner.input(0);
}

Node* shape_of_expansion(Node& shape, Builder& /*builder*/) {
  return shape.input(0)->applies(ops::expand_primitive()) ? shape.input(0)->input(1) : nullptr;
}

Node* first_input(Node& node, Builder& /*builder*/) { return node.input(0); }

Node* unmark_custom(Node& custom, Builder& /*builder*/) { return custom.input(1); }

Node* shape_to_constant(Node& shape, Builder& builder) {
  return builder.constant(core::ints(core::ints_of(shape.example)));
}

}  // namespace

bool is_fixed_number(const Node& node) {
  if (node.kind != NodeKind::Constant || !node.example.defined()) return false;
  const core::TensorImpl& value = core::impl(node.example);
  return value.kind == core::ValueKind::Array && value.sizes.empty() && !is_complex(value.dtype) &&
         value.storage->has_one_owner() && !value.storage->is_borrowed();
}

void fix_shapes(ir::FuncGraph& root) {
  ir::run_node_passes(
      root, NodePass{"shape_to_constant", NodeKind::Apply, &ops::shape_of_primitive(), &shape_to_constant});
}

void drop_gradient_markers(ir::FuncGraph& root) {
  ir::run_node_passes(root,
                      {{"unmark_custom", NodeKind::Custom, nullptr, &unmark_custom},
                       {"unmark_stopped", NodeKind::Apply, &ops::stop_gradient_primitive(), &first_input}});
}

void resolve_sums(ir::FuncGraph& root) {
  ir::run_node_passes(root, NodePass{"sum_to_addition", NodeKind::Sum, nullptr, &sum_to_addition});
}

void accumulate_in_place(ir::FuncGraph& root) {
  ir::run_node_passes(root, NodePass{"sum_to_accumulation", NodeKind::Sum, nullptr, &sum_to_accumulation});
}

void simplify(ir::FuncGraph& root) {
  constexpr NodeKind kApply = NodeKind::Apply;
  ir::run_node_passes(root,
                      {{"unmark_saved", NodeKind::Saved, nullptr, &first_input},
                       drop_certain_witness(),
                       {"cancel_negations", kApply, &ops::neg_primitive(), &cancel_negations},
                       {"subtract_negation", kApply, &ops::add_primitive(), &subtract_negation},
                       {"drop_factor_of_one", kApply, &ops::mul_primitive(), &drop_factor_of_one},
                       {"cancel_permutations", kApply, &ops::permute_primitive(), &cancel_permutations},
                       {"shape_of_expansion", kApply, &ops::shape_of_primitive(), &shape_of_expansion}});
}

}  // namespace eagre::autodiff
