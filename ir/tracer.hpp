#pragma once

#include <unordered_map>

#include "core/thread_state.hpp"
#include "ir/builder.hpp"
#include "ir/interpreter.hpp"

namespace eagre::ir {

/// A placeholder that stands for `value` in a trace. An object in a box is kept, since shape rules read it.
Tensor example_of(const Tensor& value);

/// Runs the shape rule of `call`, adds its application to the nodes `inputs`, and returns a node for each
/// result.
Nodes add_application(Builder& builder, const Call& call, ArrayRef<Node*> inputs, Outputs outputs);

/// While it lives, the ops of this thread add nodes to a graph instead of running.
class Tracer final : public Interpreter {
 public:
  explicit Tracer(Builder& builder) : builder_(builder), active_(core::thread_state().interpreter, this) {}

  /// A placeholder like `example`, on which ops act as on `node`.
  Tensor value_of(Node* node, const Tensor& example);
  /// The node behind a placeholder, or a constant for any other tensor. Null for an undefined one.
  Node* node_of(const Tensor& value);

  void apply(const Call& call, Outputs outputs) override;
  Tensor alias(const Tensor& value) override { return value_of(node_of(value), value); }

 private:
  // Holding the tensor keeps its address from being reused.
  struct Binding {
    Tensor value;
    Node* node;
  };

  void bind(const Tensor& value, Node* node);

  Builder& builder_;
  core::Override<Interpreter*> active_;
  std::unordered_map<const core::TensorImpl*, Binding> bindings_;
};

}  // namespace eagre::ir
