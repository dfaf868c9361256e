#include "ir/drawing.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "core/plain_text.hpp"

namespace eagre::ir {
namespace {

using core::dot_string, core::text;

constexpr std::string_view kHeader = R"(digraph {
  graph [fontname="Helvetica", fontsize=11, labeljust=l, style=rounded, color="#9aa0a6", nodesep=0.2, ranksep=0.25];
  node [fontname="Helvetica", fontsize=11, shape=box, style=filled, fillcolor=white, height=0.25, margin="0.08,0.04"];
  edge [arrowsize=0.6, color="#5f6368"];
)";
constexpr std::string_view kValueStyle = R"(, style="filled,rounded", fillcolor="#eceff1", color="#9aa0a6")";
constexpr std::string_view kSavedStyle = R"(, fillcolor="#ffe9a8")";
constexpr std::string_view kFusedStyle = R"(, fillcolor="#cfe3ff")";
constexpr size_t kFusedOpsPerLine = 4;

const FuncGraph* fused_callee(const Node& node) {
  const FuncGraph* callee = node.kind == NodeKind::Call ? node.input(0)->callee : nullptr;
  return callee != nullptr && callee->is_fused ? callee : nullptr;
}

std::vector<std::string> fused_lines(const FuncGraph& graph) {
  std::vector<std::string> lines{"one loop:"};
  size_t count = 0;
  for (const Node* node : graph.nodes()) {
    if (node->kind != NodeKind::Apply) continue;
    if (count > 0) lines.back() += ",";
    if (count++ % kFusedOpsPerLine == 0) lines.emplace_back();
    lines.back() += text(lines.back().empty() ? "" : " ", node->primitive->name());
  }
  return lines;
}

std::string title_of(const Node& node) {
  switch (node.kind) {
    case NodeKind::Parameter: return node.name.empty() ? "parameter" : node.name;
    case NodeKind::Closure: return "@" + node.callee->name;
    case NodeKind::Call: return "call";
    case NodeKind::Saved: return "saved";
    case NodeKind::Sum: return "gradient_sum";
    default: break;
  }
  std::string title(node.primitive->name());
  if (node.kind != NodeKind::Apply)
    title.insert(0, node.kind == NodeKind::Accumulate ? "accumulate " : "rule_of ");
  const auto is_constant = [](const Node* input) {
    return input != nullptr && input->kind == NodeKind::Constant;
  };
  if (std::ranges::none_of(node.inputs(), is_constant)) return title;
  std::string operands;
  for (const Node* input : node.inputs())
    operands += (operands.empty() ? "" : ", ") + (is_constant(input) ? constant_text(input->example) : "·");
  return title + "(" + operands + ")";
}

}  // namespace

class Drawing::Walk {
 public:
  Walk(Drawing& drawing, const Notes& notes) : drawing_(drawing), notes_(notes) {}

  std::vector<Vertices> run(const FuncGraph& root, ArrayRef<Vertices> arguments) {
    for (size_t i = 0; i < arguments.size(); ++i) drawn_[root.parameters()[i]] = arguments[i];
    graphs_.push_back(&root);
    // NOLINTNEXTLINE(modernize-loop-convert): drawing a graph adds those that it uses.
    for (size_t i = 0; i < graphs_.size(); ++i) {
      const FuncGraph& graph = *graphs_[i];
      for (const Node* node : graph.nodes()) draw(*node);
      if (i > 0) drawing_.add_result("result of @" + graph.name, drawn_[graph.output()]);
    }
    const Node* output = root.output();
    if (output->kind != NodeKind::Tuple) return {drawn_[output]};
    std::vector<Vertices> results;
    for (const Node* item : output->inputs()) results.push_back(drawn_[item]);
    return results;
  }

 private:
  void draw(const Node& node) {
    Vertices sources;
    for (const Node* input : node.inputs()) sources.insert(drawn_[input].begin(), drawn_[input].end());
    switch (node.kind) {
      case NodeKind::Constant:
      case NodeKind::Return: return;
      case NodeKind::Tuple:
      case NodeKind::Get: drawn_[&node] = std::move(sources); return;
      case NodeKind::Parameter:
        if (node.users().empty() || !drawn_[&node].empty()) return;
        break;
      case NodeKind::Closure:
        if (node.callee->is_fused) return;
        if (std::ranges::count(graphs_, node.callee) == 0) graphs_.push_back(node.callee);
        break;
      default: break;
    }
    drawn_[&node] = {add_vertex(node, sources)};
  }

  size_t add_vertex(const Node& node, const Vertices& sources) {
    if (const FuncGraph* loop = fused_callee(node))
      return drawing_.add_vertex(fused_lines(*loop), kFusedStyle, node.label, sources);
    const bool is_parameter = node.kind == NodeKind::Parameter;
    const bool is_saved = node.kind == NodeKind::Saved || node.name.starts_with(kSavedPrefix);
    std::vector<std::string> lines{title_of(node)};
    if (is_saved && node.kind == NodeKind::Apply) lines[0] += ", saved";
    if (const auto note = notes_.find(&node); note != notes_.end())
      lines.insert(lines.end(), note->second.begin(), note->second.end());
    const std::string_view plain_style = is_parameter ? kValueStyle : "";
    return drawing_.add_vertex(lines, is_saved ? kSavedStyle : plain_style, node.label, sources);
  }

  Drawing& drawing_;
  const Notes& notes_;
  std::vector<const FuncGraph*> graphs_;
  std::unordered_map<const Node*, Vertices> drawn_;
};

std::vector<Drawing::Vertices> Drawing::add(const FuncGraph& root, const Notes& notes,
                                            ArrayRef<Vertices> arguments) {
  return Walk(*this, notes).run(root, arguments);
}

void Drawing::add_result(const std::string& name, const Vertices& sources) {
  add_vertex({name}, kValueStyle, {}, sources);
}

// A cluster may be opened many times, so each vertex can name all that are around it.
size_t Drawing::add_vertex(const std::vector<std::string>& lines, std::string_view style, const Label& label,
                           const Vertices& sources) {
  const size_t vertex = vertices_++;
  std::string statement = text("n", vertex, " [label=", dot_string(lines), style, "];");
  for (const core::Scope* scope = label.scope.get(); scope != nullptr; scope = scope->parent.get()) {
    const auto [cluster, is_new] = clusters_.try_emplace({scope, label.is_gradient}, clusters_.size());
    const std::string name = (label.is_gradient && !scope->parent ? "Gradients/" : "") + scope->name;
    statement = text("subgraph cluster_", cluster->second, " { ",
                     is_new ? "label=" + dot_string({name}) + "; " : "", statement, " }");
  }
  statements_ += "  " + statement + "\n";
  for (const size_t source : sources) statements_ += text("  n", source, " -> n", vertex, ";\n");
  return vertex;
}

std::string Drawing::dot() const { return text(kHeader, statements_, "}\n"); }

std::string draw(const FuncGraph& root) {
  Drawing drawing;
  const std::vector<Drawing::Vertices> results = drawing.add(root);
  for (size_t i = 0; i < results.size(); ++i) drawing.add_result(text("result ", i), results[i]);
  return drawing.dot();
}

}  // namespace eagre::ir
