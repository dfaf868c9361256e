#include "grad/passes/inliner.hpp"

#include <algorithm>

namespace eagre::autodiff {
namespace {

using ir::Builder, ir::FuncGraph, ir::Node, ir::NodeKind;

// The graphs that capture nodes of `outer`, directly or through each other. Each follows those it captures.
std::vector<const FuncGraph*> graphs_within(const FuncGraph& outer) {
  const ir::Nesting& nesting = outer.manager().nesting();
  std::vector<const FuncGraph*> family{&outer};
  for (size_t i = 0; i < family.size(); ++i) {
    for (const FuncGraph* used : nesting.graphs_used(*family[i])) {
      const auto is_captured = [&](const FuncGraph* member) { return nesting.captures(*used, *member); };
      if (std::ranges::count(family, used) == 0 && std::ranges::any_of(family, is_captured))
        family.push_back(used);
    }
  }
  family.erase(family.begin());
  return family;
}

class Copier {
 public:
  void map(const Node* original, Node* copy) { nodes_[original] = copy; }

  FuncGraph& declare(const FuncGraph& original, ir::Manager& manager) {
    FuncGraph& copy = manager.add_graph(original.name);
    copy.is_fused = original.is_fused;
    for (const Node* parameter : original.parameters())
      map(parameter, manager.add_parameter(copy, *parameter));
    return *(graphs_[&original] = &copy);
  }

  Node* copy_body(Builder& builder, const FuncGraph& original) {
    for (const Node* node : original.nodes()) {
      if (node->kind == NodeKind::Parameter || node->kind == NodeKind::Return) continue;
      ir::Operation operation = *node;
      if (const auto copy = graphs_.find(node->callee); copy != graphs_.end())
        operation.callee = copy->second;
      ir::Nodes inputs;
      for (Node* input : node->inputs()) inputs.push_back(copy_of(input));
      map(node, builder.add(std::move(operation), inputs));
    }
    return copy_of(original.output());
  }

 private:
  // Free variables from outside the copied graphs stay as they are.
  Node* copy_of(Node* node) const {
    const auto found = nodes_.find(node);
    return found == nodes_.end() ? node : found->second;
  }

  std::unordered_map<const Node*, Node*> nodes_;
  std::unordered_map<const FuncGraph*, FuncGraph*> graphs_;
};

Node* inline_call(Node& call, Builder& builder) {
  const FuncGraph* callee = call.input(0)->callee;
  if (callee == nullptr || callee->is_fused || callee->manager().nesting().is_recursive(*callee))
    return nullptr;
  return inline_body(builder, *callee, call.inputs().slice(1));
}

}  // namespace

Node* inline_body(Builder& builder, const FuncGraph& callee, ArrayRef<Node*> arguments) {
  Copier copier;
  const std::vector<const FuncGraph*> nested = graphs_within(callee);
  std::vector<FuncGraph*> copies;
  copies.reserve(nested.size());
  for (const FuncGraph* graph : nested) copies.push_back(&copier.declare(*graph, callee.manager()));
  for (size_t i = 0; i < arguments.size(); ++i) copier.map(callee.parameters()[i], arguments[i]);
  Node* result = copier.copy_body(builder, callee);
  for (size_t i = 0; i < nested.size(); ++i) {
    Builder inner(*copies[i]);
    inner.finish(copier.copy_body(inner, *nested[i]));
  }
  return result;
}

std::vector<Node*> captures_of(const FuncGraph& graph) {
  std::vector<Node*> captures = graph.manager().nesting().free_variables(graph).vec();
  std::erase_if(captures, [](const Node* node) { return node->kind == NodeKind::Constant; });
  return captures;
}

FuncGraph& copy_closed(const FuncGraph& graph, ir::Manager& manager) {
  const ir::Nesting& nesting = graph.manager().nesting();
  std::vector<const FuncGraph*> originals{&graph};
  for (size_t i = 0; i < originals.size(); ++i) {
    for (const FuncGraph* used : nesting.graphs_used(*originals[i])) {
      if (std::ranges::count(originals, used) == 0) originals.push_back(used);
    }
  }
  const std::vector<Node*> outside = nesting.free_variables(graph).vec();

  Copier copier;
  std::vector<FuncGraph*> copies;
  copies.reserve(originals.size());
  for (const FuncGraph* original : originals) copies.push_back(&copier.declare(*original, manager));
  Builder root(*copies[0]);
  for (const Node* node : outside) {
    copier.map(node, node->kind == NodeKind::Constant
                         ? root.add(*node, {})
                         : root.parameter(node->example, node->name, node->may_be_absent));
  }
  for (size_t i = 0; i < originals.size(); ++i) {
    Builder builder(*copies[i]);
    builder.finish(copier.copy_body(builder, *originals[i]));
  }
  return root.graph();
}

void inline_calls(FuncGraph& root) {
  ir::run_node_passes(root, ir::NodePass{.name = "inline", .kind = NodeKind::Call, .rewrite = &inline_call});
}

}  // namespace eagre::autodiff
