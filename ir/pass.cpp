#include "ir/pass.hpp"

#include <deque>

#include "ir/dump.hpp"
#include "ir/verify.hpp"

namespace eagre::ir {
namespace {

Node* rewrite(Node& node, ArrayRef<NodePass> passes) {
  if (Node* known = fold(node, node.inputs())) return known;
  for (const NodePass& pass : passes) {
    if (pass.kind != node.kind || (pass.primitive != nullptr && pass.primitive != node.primitive)) continue;
    Builder builder(node);
    if (Node* replacement = pass.rewrite(node, builder)) return replacement;
  }
  return nullptr;
}

}  // namespace

void run_passes(FuncGraph& root, ArrayRef<Pass> passes) {
  PassDump dump;
  const auto finish = [&](std::string_view stage) {
    root.manager().drop_unreachable(root);
    dump.write(stage, root);
    if (verifies_passes()) verify(root, stage);
  };
  finish("input");
  for (const Pass& pass : passes) {
    pass.run(root);
    finish(pass.name);
  }
}

void run_node_passes(FuncGraph& root, ArrayRef<NodePass> passes) {
  Manager& manager = root.manager();
  std::deque<Node*> worklist;
  // A round visits the nodes that earlier rounds have made.
  for (size_t visited = 0; visited < manager.node_count();) {
    for (const FuncGraph* graph : manager.graphs()) {
      for (Node* node : graph->nodes()) {
        if (node->id() >= visited) worklist.push_back(node);
      }
    }
    visited = manager.node_count();
    for (; !worklist.empty(); worklist.pop_front()) {
      Node& node = *worklist.front();
      Node* replacement = node.users().empty() && !node.has_effect ? nullptr : rewrite(node, passes);
      if (replacement == nullptr) continue;
      for (const Use& use : node.users()) worklist.push_back(use.user);
      manager.replace(node, *replacement);
      node.has_effect = false;
    }
  }
}

}  // namespace eagre::ir
