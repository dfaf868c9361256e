#include "ir/nesting.hpp"

#include <algorithm>
#include <unordered_set>

namespace eagre::ir {

Nesting::Nesting(const std::vector<FuncGraph*>& graphs) {
  for (const FuncGraph* graph : graphs) {
    std::vector<FuncGraph*>& used = facts_[graph].used;
    std::vector<Node*> inputs;
    Node* last_effect = nullptr;
    for (Node* node : graph->nodes()) {
      if ((node->has_effect || node->kind == NodeKind::Return) && last_effect != nullptr)
        effect_before_[node] = last_effect;
      if (node->has_effect) last_effect = node;
      inputs.insert(inputs.end(), node->inputs().begin(), node->inputs().end());
      if (node->kind == NodeKind::Closure && std::ranges::count(used, node->callee) == 0)
        used.push_back(node->callee);
    }
    add_free_variables(*graph, inputs);
  }
  // Inner graphs tend to be made later, so going backwards settles most sets in one round.
  for (bool changed = true; std::exchange(changed, false);) {
    for (auto graph = graphs.rbegin(); graph != graphs.rend(); ++graph) {
      for (const FuncGraph* used : graphs_used(**graph)) {
        if (used != *graph) changed |= add_free_variables(**graph, free_variables(*used));
      }
    }
  }
}

bool Nesting::add_free_variables(const FuncGraph& graph, ArrayRef<Node*> nodes) {
  std::vector<Node*>& variables = facts_[&graph].free_variables;
  const size_t before = variables.size();
  for (Node* node : nodes) {
    if (node != nullptr && &node->graph() != &graph) variables.push_back(node);
  }
  std::ranges::sort(variables, {}, &Node::id);
  variables.erase(std::unique(variables.begin(), variables.end()), variables.end());
  return variables.size() > before;
}

bool Nesting::captures(const FuncGraph& inner, const FuncGraph& outer) const {
  return std::ranges::any_of(free_variables(inner),
                             [&](const Node* node) { return &node->graph() == &outer; });
}

bool Nesting::is_recursive(const FuncGraph& graph) const {
  std::unordered_set<const FuncGraph*> reached;
  for (std::vector<const FuncGraph*> pending{&graph}; !pending.empty();) {
    const FuncGraph* next = pending.back();
    pending.pop_back();
    for (const FuncGraph* used : graphs_used(*next)) {
      if (reached.insert(used).second) pending.push_back(used);
    }
  }
  return reached.contains(&graph);
}

core::SmallVector<Node*, 4> Nesting::dependencies(const Node& node) const {
  core::SmallVector<Node*, 4> local;
  for (Node* other : node.kind == NodeKind::Closure ? free_variables(*node.callee) : node.inputs()) {
    if (other != nullptr && &other->graph() == &node.graph()) local.push_back(other);
  }
  if (const auto effect = effect_before_.find(&node); effect != effect_before_.end())
    local.push_back(effect->second);
  return local;
}

}  // namespace eagre::ir
