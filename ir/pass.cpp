#include "ir/pass.hpp"

#include <algorithm>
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

// The nodes from `first_id` on that a pass looks for or that may fold, in the order in which they were made.
std::vector<Node*> candidates(Manager& manager, ArrayRef<NodePass> passes, size_t first_id) {
  std::vector<Node*> nodes = manager.nodes_like(NodeKind::Get, nullptr).vec();
  for (const Node* constant : manager.nodes_like(NodeKind::Constant, nullptr)) {
    for (const Use& use : constant->is_absent() ? constant->users() : ArrayRef<Use>())
      nodes.push_back(use.user);
  }
  for (const NodePass& pass : passes) {
    const ArrayRef<Node*> found = manager.nodes_like(pass.kind, pass.primitive);
    nodes.insert(nodes.end(), found.begin(), found.end());
  }
  std::erase_if(nodes, [&](const Node* node) { return node->id() < first_id; });
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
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
  // A round visits the nodes that earlier rounds have made.
  for (size_t visited = 0; visited < manager.node_count();) {
    const std::vector<Node*> found = candidates(manager, passes, visited);
    std::deque<Node*> worklist(found.begin(), found.end());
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
