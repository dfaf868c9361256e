#include "grad/passes/stack_contractions.hpp"

#include <algorithm>

#include "eagre/ops.hpp"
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

int64_t rows_of(const Node& contraction) {
  const IntArrayRef sizes = contraction.call->inputs[0].sizes();
  return core::product(sizes.slice(0, sizes.size() - 1));
}

bool is_worth_stacking(const Node* term) {
  return term->applies(ops::contract_rows_primitive()) && is_only_a_term(*term) && !term->may_be_absent &&
         rows_of(*term) < kEfficientRows;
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

Node* contract_together(Builder& builder, ArrayRef<Node*> terms) {
  if (terms.size() == 1) return terms[0];
  ir::Tracer tracer(builder);
  const auto stacked = [&](size_t factor) {
    std::vector<Tensor> pieces;
    for (const Node* term : terms) {
      const Tensor rows = tracer.value_of(term->input(factor), term->call->inputs[factor]);
      pieces.push_back(rows.dim() == 2 ? rows : reshape(rows, {rows_of(*term), rows.size(-1)}));
    }
    return cat(pieces);
  };
  const Tensor left = stacked(0);
  return tracer.node_of(ops::contract_rows(left, stacked(1)));
}

void stack_terms(Node& sum) {
  std::vector<Node*> terms = terms_of(sum);
  const auto others = std::stable_partition(terms.begin(), terms.end(), &is_worth_stacking);
  if (others - terms.begin() < 2) return;

  Builder builder(sum);
  Node* total = builder.absent();
  for (auto first = terms.begin(), last = first; first != others; first = last) {
    for (int64_t rows = 0; last != others && rows < kMostRows; ++last) rows += rows_of(**last);
    total = builder.sum(total, contract_together(builder, {&*first, static_cast<size_t>(last - first)}));
  }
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
