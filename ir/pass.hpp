// The two kinds of pass: one that takes a whole program, and a rewrite of one node.
#pragma once

#include "ir/builder.hpp"

namespace eagre::ir {

/// Transforms `root` and the graphs that it uses.
struct Pass {
  std::string_view name;
  void (*run)(FuncGraph& root);
};

/// Runs each pass, and drops the dead code that it leaves.
void run_passes(FuncGraph& root, ArrayRef<Pass> passes);

/// A rewrite that is tried on each application of a primitive, or on each node of another kind.
struct NodePass {
  std::string_view name;
  NodeKind kind = NodeKind::Apply;
  const Primitive* primitive = nullptr;
  /// Returns what replaces `node`, or null. `builder` inserts in front of it.
  Node* (*rewrite)(Node& node, Builder& builder) = nullptr;
};

/// Rewrites, from a worklist, until no pass applies anywhere.
void run_node_passes(FuncGraph& root, ArrayRef<NodePass> passes);

}  // namespace eagre::ir
