#pragma once

#include <unordered_map>

#include "ir/graph.hpp"

namespace eagre::ir {

/// How a set of graphs refer to each other and to each other's nodes.
class Nesting {
 public:
  explicit Nesting(const std::vector<FuncGraph*>& graphs);

  /// The nodes of other graphs that `graph` uses, itself or through its closures, in order of creation.
  ArrayRef<Node*> free_variables(const FuncGraph& graph) const { return facts_.at(&graph).free_variables; }
  /// The graphs of which `graph` makes closures.
  ArrayRef<FuncGraph*> graphs_used(const FuncGraph& graph) const { return facts_.at(&graph).used; }
  /// Whether `inner` has a free variable in `outer`.
  bool captures(const FuncGraph& inner, const FuncGraph& outer) const;
  /// Whether a chain of closures leads from `graph` back to it.
  bool is_recursive(const FuncGraph& graph) const;

  /// What must be computed before `node`: its inputs, what a closure captures, and the effect that precedes
  /// an effect or the return.
  core::SmallVector<Node*, 4> dependencies(const Node& node) const;

 private:
  struct Facts {
    std::vector<Node*> free_variables;
    std::vector<FuncGraph*> used;
  };

  bool add_free_variables(const FuncGraph& graph, ArrayRef<Node*> nodes);

  std::unordered_map<const FuncGraph*, Facts> facts_;
  std::unordered_map<const Node*, Node*> effect_before_;
};

}  // namespace eagre::ir
