#pragma once

#include "ir/manager.hpp"

namespace eagre::ir {

using Nodes = core::SmallVector<Node*, 8>;

/// Adds nodes at one place in a graph. What is evident from a node's inputs is folded at once: an item of a
/// known tuple, a sum with an absent gradient, an op on one.
class Builder {
 public:
  /// Appends to `graph`.
  explicit Builder(FuncGraph& graph) : next_(graph.return_node()) {}
  /// Inserts in front of `next`, with its label.
  explicit Builder(Node& next) : label(next.label), next_(&next) {}

  FuncGraph& graph() const { return next_->graph(); }

  /// Adds `operation` as it is, label included.
  Node* add(Operation operation, ArrayRef<Node*> inputs);

  Node* parameter(Tensor example, std::string name = {}, bool may_be_absent = false);
  Node* constant(Tensor value);
  Node* absent() { return constant({}); }
  Node* closure(FuncGraph& callee);
  Node* apply(const Primitive& primitive, IntArrayRef attributes, ArrayRef<Node*> inputs,
              std::shared_ptr<const CallExample> example);
  Node* call(Node* function, ArrayRef<Node*> arguments, Tensor example = {});
  Node* tuple(ArrayRef<Node*> items);
  Node* get(Node* tuple, size_t index, Tensor example = {});
  /// The results of an application, one node each.
  Nodes results(Node* application, const CallExample& example);
  Node* sum(Node* a, Node* b);
  /// A switch whose `selector`, a 0-d integer, is known to be in range.
  Node* select(Node* selector, ArrayRef<Node*> choices);
  Node* stack(Node* list, ListLayout layout, Tensor example);
  Node* unstack(Node* array, ListLayout layout);
  void finish(Node* output);

  /// Given to each node that the functions above make.
  Label label;

 private:
  Node* next_;
};

/// The existing node that `operation` on `inputs` evidently equals, or null.
Node* fold(const Operation& operation, ArrayRef<Node*> inputs);

}  // namespace eagre::ir
