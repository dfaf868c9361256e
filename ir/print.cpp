#include <unordered_set>

#include "core/failure.hpp"
#include "core/plain_text.hpp"
#include "core/tensor_impl.hpp"
#include "ir/text.hpp"

namespace eagre::ir {
namespace {

using core::text;

std::string primitive_text(const Node& node) {
  const std::string list = text(node.attributes);
  return text(node.primitive->name(),
              node.attributes.empty() ? "" : "<" + list.substr(1, list.size() - 2) + ">");
}

class Printer {
 public:
  explicit Printer(const Notes& notes) : notes_(notes) {}

  std::string run(const FuncGraph& root) {
    name_of(root);
    std::string all;
    // NOLINTNEXTLINE(modernize-loop-convert): printing a graph adds those that it uses.
    for (size_t i = 0; i < graphs_.size(); ++i) all += graph_text(*graphs_[i]);
    return all;
  }

 private:
  const std::string& claim(const void* owner, const std::string& wanted) {
    std::string& name = names_[owner];
    if (!name.empty()) return name;
    name = wanted;
    // A second "sin_1" must not read as the eleventh.
    const bool is_numbered = !wanted.empty() && wanted.back() >= '0' && wanted.back() <= '9';
    while (name.empty() || !taken_.insert(name).second)
      name = text(wanted.empty() ? "v" : wanted, is_numbered ? "_" : "", ++uses_[wanted]);
    return name;
  }

  const std::string& name_of(const FuncGraph& graph) {
    if (!names_.contains(&graph)) graphs_.push_back(&graph);
    return claim(&graph, graph.name);
  }

  std::string operand(const Node* node) {
    if (node == nullptr) return "_";
    if (node->kind == NodeKind::Constant) return constant_text(node->example);
    return node->kind == NodeKind::Closure ? "@" + name_of(*node->callee) : claim(node, node->name);
  }

  std::string operands(ArrayRef<Node*> nodes) {
    std::string list;
    for (const Node* node : nodes) list += (list.empty() ? "" : ", ") + operand(node);
    return "(" + list + ")";
  }

  // What stands before the operands.
  std::string head(const Node& node) {
    switch (node.kind) {
      case NodeKind::Tuple: return "";
      case NodeKind::Call: return operand(node.input(0));
      case NodeKind::Saved: return text("saved<", node.index, ">");
      case NodeKind::Sum: return "gradient_sum";
      case NodeKind::Switch: return node.index == 0 ? "switch" : text("switch<", node.index, ">");
      case NodeKind::Stack: return "stack_list";
      case NodeKind::Unstack: return "unstack_list";
      case NodeKind::Custom: return "custom";
      case NodeKind::Accumulate: return "accumulate " + primitive_text(node);
      case NodeKind::LateRule: return "rule_of " + primitive_text(node);
      default: return primitive_text(node);
    }
  }

  std::string statement(const Node& node) {
    if (node.kind == NodeKind::Return) return "return " + operand(node.input(0));
    const std::string target = operand(&node) + " = ";
    if (node.kind == NodeKind::Get) return text(target, operand(node.input(0)), ".", node.index);
    const std::string function = head(node);
    return target + function + operands(node.inputs().slice(node.kind == NodeKind::Call ? 1 : 0));
  }

  std::string note_text(const Node& node, const std::vector<std::string>& remarks) {
    std::string list;
    for (const std::string& remark : remarks) list += (list.empty() ? "" : ", ") + remark;
    return "  # " + operand(&node) + ": " + list + "\n";
  }

  std::string graph_text(const FuncGraph& graph) {
    std::string lines = "graph " + name_of(graph);
    lines += operands(graph.parameters()) + " {\n";
    for (const Node* node : graph.nodes()) {
      if (const auto note = notes_.find(node); note != notes_.end()) lines += note_text(*node, note->second);
      if (node->kind == NodeKind::Parameter || node->kind == NodeKind::Constant ||
          node->kind == NodeKind::Closure)
        continue;
      const std::string scope = node->label.scope ? "  # " + core::printable(scope_name(node->label)) : "";
      lines += "  " + statement(*node) + scope + "\n";
    }
    return lines + "}\n";
  }

  const Notes& notes_;
  std::vector<const FuncGraph*> graphs_;
  std::unordered_map<const void*, std::string> names_;
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> uses_;
};

}  // namespace

std::string constant_text(const Tensor& value) {
  if (!value.defined()) return "none";
  const core::TensorImpl& header = core::impl(value);
  if (header.kind == core::ValueKind::Box) return "object";
  if (header.kind == core::ValueKind::Ints) return text(header.sizes);
  return header.sizes.empty() ? text(core::read_element(header.data_as<std::byte>(), header.dtype))
                              : text(header.dtype, header.sizes);
}

std::string print(const FuncGraph& root, const Notes& notes) { return Printer(notes).run(root); }

}  // namespace eagre::ir
