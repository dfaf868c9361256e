#include "ir/verify.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/environment.hpp"
#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "ir/manager.hpp"

namespace eagre::ir {
namespace {

// A value without an example is a tuple, a closure or an absent gradient, and may stand anywhere.
bool types_agree(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return true;
  return core::impl(a).dtype == core::impl(b).dtype && core::impl(a).rank() == core::impl(b).rank();
}

bool has_rows(const Node& node) { return node.example.defined() && core::impl(node.example).rank() > 0; }

class Verifier {
 public:
  Verifier(Manager& manager, std::string_view stage) : manager_(manager), stage_(stage) {
    for (const FuncGraph* graph : manager.graphs()) {
      for (const Node* node : graph->nodes()) nodes_.insert(node);
    }
  }

  void run(const FuncGraph& root) const {
    // The analyses follow edges, so the edges are checked first.
    for (const Node* node : nodes_) check_edges(*node);
    for (const FuncGraph* graph : manager_.graphs()) check_order(*graph);
    for (const Node* variable : manager_.nesting().free_variables(root))
      require(false, *variable, "is used outside the graph that defines it");
    for (const Node* node : nodes_) check_type(*node);
  }

 private:
  void require(bool holds, const Node& node, std::string_view problem) const {
    if (holds) return;
    fail("verify", "after ", stage_, ", node ", node.name.empty() ? std::to_string(node.id()) : node.name,
         " of graph ", node.graph().name, " ", problem);
  }

  void check_edges(const Node& node) const {
    for (const Use& use : node.users()) {
      require(nodes_.contains(use.user) && use.position < use.user->inputs().size() &&
                  use.user->input(use.position) == &node,
              node, "lists a user that does not use it");
    }
    for (uint32_t position = 0; position < node.inputs().size(); ++position) {
      const Node* input = node.input(position);
      if (input == nullptr) continue;
      require(nodes_.contains(input), node, "uses a node that was dropped");
      const auto is_this_use = [&](const Use& use) { return use.user == &node && use.position == position; };
      require(std::ranges::count_if(input->users(), is_this_use) == 1, node,
              "is not listed once among the users of its input");
    }
  }

  void check_order(const FuncGraph& graph) const {
    const std::vector<Node*> nodes = graph.nodes();
    require(nodes.back() == graph.return_node() && graph.output() != nullptr, *nodes.back(),
            "is last, and returns nothing");
    std::unordered_set<const Node*> defined;
    for (const Node* node : nodes) {
      const size_t position = defined.size();
      require(position < graph.parameters().size() ? node == graph.parameters()[position]
                                                   : node->kind != NodeKind::Parameter,
              *node, "breaks the list of parameters");
      for (const Node* input : manager_.nesting().dependencies(*node))
        require(defined.contains(input), *node, "comes before a value that it needs");
      defined.insert(node);
    }
  }

  void check_type(const Node& node) const {
    switch (node.kind) {
      case NodeKind::Apply: return check_application(node);
      case NodeKind::Call: return check_call(node);
      case NodeKind::Get: return check_item(node);
      case NodeKind::Sum:
        return require(types_agree(node.input(0)->example, node.input(1)->example), node,
                       "adds gradients of different types");
      case NodeKind::Switch: return check_switch(node);
      case NodeKind::Stack:
        return require(has_rows(node) && !has_rows(*node.input(0)), node, "does not make an array of a list");
      case NodeKind::Unstack:
        return require(has_rows(*node.input(0)) || !node.input(0)->example.defined(), node,
                       "takes the rows of a value that has none");
      case NodeKind::Custom: return check_custom(node);
      default: return;
    }
  }

  void check_application(const Node& node) const {
    const std::vector<Tensor>& expected = node.call->inputs;
    require(node.inputs().size() == expected.size(), node, "has the wrong number of inputs");
    for (size_t i = 0; i < expected.size(); ++i) {
      require(node.input(i) == nullptr || types_agree(node.input(i)->example, expected[i]), node,
              "has an input of the wrong type");
    }
  }

  void check_call(const Node& node) const {
    if (node.input(0)->kind != NodeKind::Closure) return;
    const FuncGraph& callee = *node.input(0)->callee;
    const ArrayRef<Node*> arguments = node.inputs().slice(1);
    require(arguments.size() == callee.parameters().size(), node, "passes the wrong number of arguments");
    for (size_t i = 0; i < arguments.size(); ++i) {
      require(arguments[i] == nullptr || types_agree(arguments[i]->example, callee.parameters()[i]->example),
              node, "passes an argument of the wrong type");
    }
    require(types_agree(node.example, callee.output()->example), node, "expects another type of result");
  }

  void check_item(const Node& node) const {
    const Node& tuple = *node.input(0);
    if (tuple.kind != NodeKind::Apply) return;
    const std::vector<Tensor>& items = tuple.call->outputs;
    require(node.index < std::ssize(items) && types_agree(node.example, items[node.index]), node,
            "takes an item that its input does not have");
  }

  void check_switch(const Node& node) const {
    require(types_agree(node.input(0)->example, core::placeholder({}, kInt64)), node,
            "has a selector that is not one int64");
    for (const Node* choice : node.inputs().slice(1))
      require(types_agree(node.example, choice->example), node, "has a choice of the wrong type");
  }

  void check_custom(const Node& node) const {
    const Node& rule = *node.input(0);
    require(rule.kind == NodeKind::Closure ? rule.callee->parameters().size() == 2 : !rule.example.defined(),
            node, "has a rule that is no function of a value and its gradient");
  }

  Manager& manager_;
  std::string_view stage_;
  std::unordered_set<const Node*> nodes_;
};

}  // namespace

void verify(const FuncGraph& root, std::string_view stage) { Verifier(root.manager(), stage).run(root); }

bool verifies_passes() {
  static const bool is_on = !core::switch_setting("EAGRE_VERIFY_IR").empty();
  return is_on;
}

}  // namespace eagre::ir
