#include "grad/passes/stack_contractions.hpp"

#include <algorithm>

#include "grad/row_stack.hpp"
#include "ir/pass.hpp"
#include "ir/tracer.hpp"
#include "ops/product/product.hpp"

namespace eagre::autodiff {
namespace {

using ir::Builder, ir::Node, ir::NodeKind;

bool is_only_a_term(const Node& node) {
  return node.users().size() == 1 && node.users()[0].user->kind == NodeKind::Sum &&
         &node.users()[0].user->graph() == &node.graph();
}

bool is_worth_stacking(const Node* term) {
  return term->applies(ops::contract_rows_primitive()) && is_only_a_term(*term) && !term->may_be_absent &&
         RowStack::is_worth_stacking(term->call->inputs[0]);
}

std::vector<Node*> terms_of(Node& sum) {
  std::vector<Node*> terms;
  for (std::vector<Node*> pending{&sum}; !pending.empty();) {
    Node* node = pending.back();
    pending.pop_back();
    if (node == &sum || (node->kind == NodeKind::Sum && is_only_a_term(*node))) {
      pending.insert(pending.end(), {node->input(1), node->input(0)});
    } else {
      terms.push_back(node);
    }
  }
  return terms;
}

Node* contract_together(Builder& builder, std::span<Node*> terms) {
  ir::Tracer tracer(builder);
  RowStack stack;
  for (const Node* term : terms) {
    stack.add(tracer.value_of(term->input(0), term->call->inputs[0]),
              tracer.value_of(term->input(1), term->call->inputs[1]));
  }
  return tracer.node_of(std::move(stack).finish());
}

void stack_terms(Node& sum) {
  std::vector<Node*> terms = terms_of(sum);
  const auto others = std::stable_partition(terms.begin(), terms.end(), &is_worth_stacking);
  if (others - terms.begin() < 2) return;

  Builder builder(sum);
  Node* total = contract_together(builder, {terms.begin(), others});
  for (auto term = others; term != terms.end(); ++term) total = builder.sum(total, *term);
  sum.graph().manager().replace(sum, *total);
}

}  // namespace

void stack_contractions(ir::FuncGraph& root) {
  for (const ir::FuncGraph* graph : root.manager().graphs()) {
    std::vector<Node*> sums = graph->nodes();
    std::erase_if(sums,
                  [](const Node* node) { return node->kind != NodeKind::Sum || is_only_a_term(*node); });
    for (Node* sum : sums) stack_terms(*sum);
  }
}

}  // namespace eagre::autodiff
