#include "grad/adjoint.hpp"

#include <algorithm>

namespace eagre::autodiff {

using ir::Node;

Node* Adjoints::plus(Node* sum, Node* term) {
  if (term == nullptr || term->is_absent()) return sum;
  return sum == nullptr ? term : builder_.sum(sum, term);
}

void Adjoints::add(const Node* node, Node* gradient) {
  Node*& whole = adjoints_[node].whole;
  whole = plus(whole, gradient);
}

void Adjoints::add_to_item(const Node* tuple, size_t index, Node* gradient) {
  std::vector<Node*>& items = adjoints_[tuple].items;
  items.resize(std::max(items.size(), index + 1));
  items[index] = plus(items[index], gradient);
}

Node* Adjoints::total(const Node* node) {
  Adjoint& adjoint = adjoints_[node];
  if (adjoint.items.empty()) return adjoint.whole;
  std::vector<Node*> items = std::exchange(adjoint.items, {});
  std::ranges::replace(items, static_cast<Node*>(nullptr), builder_.absent());
  // It lacks the items after the last that has a gradient.
  Node* tuple =
      builder_.add({.kind = ir::NodeKind::Tuple, .may_be_absent = true, .label = builder_.label}, items);
  return adjoint.whole = plus(adjoint.whole, tuple);
}

ir::Nodes Adjoints::items(const Node* tuple, size_t count) {
  const Adjoint& adjoint = adjoints_[tuple];
  ir::Nodes sums(adjoint.items);
  sums.resize(count);
  for (size_t i = 0; i < count && adjoint.whole != nullptr; ++i)
    sums[i] = plus(sums[i], builder_.get(adjoint.whole, i));
  return sums;
}

}  // namespace eagre::autodiff
