#include "grad/dfunctor.hpp"

#include <algorithm>

#include "core/tensor_impl.hpp"
#include "grad/adjoint.hpp"
#include "grad/late_rule.hpp"
#include "grad/passes/inliner.hpp"
#include "grad/rule.hpp"

namespace eagre::autodiff {
namespace {

using ir::Builder, ir::FuncGraph, ir::Node, ir::NodeKind, ir::Nodes;

// Tuples and closures, which have no example, may hold anything.
bool can_have_gradient(const Node& node) {
  if (!node.example.defined()) return true;
  return core::impl(node.example).kind == core::ValueKind::Array && node.example.is_inexact();
}

class DFunctor {
 public:
  DFunctor(const FuncGraph& root, ArrayRef<uint8_t> wanted, Differentiation options)
      : root_(root),
        wanted_(wanted),
        options_(options),
        nesting_(root.manager().nesting()),
        images_(root.manager()) {}

  FuncGraph& run() {
    FuncGraph& result = image_of(root_);
    // A graph is met after those that it captures, so the images of its free variables exist.
    for (size_t i = 0; i < graphs_.size(); ++i) {  // NOLINT(modernize-loop-convert): the list grows.
      const auto [graph, image] = graphs_[i];
      Builder builder(*image);
      for (const Node* node : graph->nodes()) map_forward(builder, *node);
      builder.finish(
          builder.tuple({images_[graph->output()].value, builder.closure(backpropagator(*graph))}));
    }
    return result;
  }

 private:
  struct Image {
    Node* value = nullptr;
    Nodes results;                   // Of an application.
    Node* backpropagator = nullptr;  // Of a call.
    bool is_active = false;          // It depends on something whose gradient is wanted.
  };

  FuncGraph& image_of(const FuncGraph& graph) {
    const auto found = std::ranges::find(graphs_, &graph, &Pair::first);
    if (found != graphs_.end()) return *found->second;
    FuncGraph& image = graph.manager().add_graph(graph.name + "_forward");
    for (size_t i = 0; i < graph.parameters().size(); ++i) {
      const Node* parameter = graph.parameters()[i];
      const bool is_wanted = &graph != &root_ || wanted_[i] != 0 || nesting_.is_recursive(root_);
      images_[parameter] = {.value = graph.manager().add_parameter(image, *parameter),
                            .is_active = is_wanted && can_have_gradient(*parameter)};
    }
    return *graphs_.emplace_back(&graph, &image).second;
  }

  bool is_active(const Node* node) const { return node != nullptr && images_[node].is_active; }

  bool depends_on_active(const Node& node) const {
    if (node.kind == NodeKind::Apply && node.primitive->traits().rule == ir::Rule::None) return false;
    return std::ranges::any_of(
        node.kind == NodeKind::Closure ? nesting_.free_variables(*node.callee) : node.inputs(),
        [&](const Node* input) { return is_active(input); });
  }

  Nodes images_of(ArrayRef<Node*> nodes) const {
    Nodes values;
    for (const Node* node : nodes) values.push_back(node == nullptr ? nullptr : images_[node].value);
    return values;
  }

  void map_forward(Builder& builder, const Node& node) {
    if (node.kind == NodeKind::Parameter || node.kind == NodeKind::Return) return;
    builder.label = node.label;
    ir::Operation operation = node;
    if (node.kind == NodeKind::Closure) operation.callee = &image_of(*node.callee);
    if (node.kind == NodeKind::Call) operation.example = Tensor();
    if (node.kind == NodeKind::Custom) ++operation.index;
    Image image{.value = builder.add(std::move(operation), images_of(node.inputs())),
                .is_active = can_have_gradient(node) && depends_on_active(node)};
    if (node.kind == NodeKind::Apply) image.results = builder.results(image.value, *node.call);
    if (node.kind == NodeKind::Call) {
      image.backpropagator = builder.get(image.value, 1);
      image.value = builder.get(image.value, 0, node.example);
    }
    images_[&node] = std::move(image);
  }

  FuncGraph& backpropagator(const FuncGraph& graph) {
    Builder builder(graph.manager().add_graph(graph.name + "_backward"));
    builder.label.is_gradient = true;
    Adjoints adjoints(builder);
    const bool may_be_absent = &graph != &root_ || options_.may_lack_seeds || nesting_.is_recursive(root_);
    adjoints.add(graph.output(), builder.parameter(graph.output()->example, "dy", may_be_absent));

    const std::vector<Node*> nodes = graph.nodes();
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      builder.label = {(*node)->label.origin, (*node)->label.scope, true};
      if (is_active(*node)) propagate(builder, adjoints, **node);
    }

    const auto gradients_of = [&](ArrayRef<Node*> values) {
      Nodes gradients;
      for (const Node* value : values) {
        Node* total = is_active(value) ? adjoints.total(value) : nullptr;
        gradients.push_back(total != nullptr ? total : builder.absent());
      }
      return gradients;
    };
    Nodes results{builder.tuple(gradients_of(nesting_.free_variables(graph)))};
    results.append(gradients_of(graph.parameters()));
    builder.finish(builder.tuple(results));
    return builder.graph();
  }

  void propagate(Builder& builder, Adjoints& adjoints, const Node& node) const {
    if (node.kind == NodeKind::Apply) return propagate_through_rule(builder, adjoints, node);
    if (node.kind == NodeKind::LateRule) return propagate_through_late_rule(builder, adjoints, node);
    Node* gradient = node.kind == NodeKind::Parameter ? nullptr : adjoints.total(&node);
    if (gradient == nullptr) return;
    const auto distribute = [&](Node* tuple, ArrayRef<Node*> receivers) {
      for (size_t i = 0; i < receivers.size(); ++i) {
        if (is_active(receivers[i])) adjoints.add(receivers[i], builder.get(tuple, i, receivers[i]->example));
      }
    };
    switch (node.kind) {
      case NodeKind::Tuple: return distribute(gradient, node.inputs());
      case NodeKind::Closure: return distribute(gradient, nesting_.free_variables(*node.callee));
      case NodeKind::Call:
        return distribute(builder.call(images_[&node].backpropagator, gradient), node.inputs());
      case NodeKind::Get: return adjoints.add_to_item(node.input(0), node.index, gradient);
      case NodeKind::Switch: return propagate_to_choices(builder, adjoints, node, gradient);
      case NodeKind::Stack:
        return adjoints.add(node.input(0), builder.unstack(gradient, ir::ListLayout::of(node.attributes)));
      case NodeKind::Unstack:
        return adjoints.add(node.input(0), builder.stack(gradient, ir::ListLayout::of(node.attributes),
                                                         node.input(0)->example));
      case NodeKind::Custom:
        return distribute(call_custom_rule(builder, node, gradient), node.inputs().slice(2));
      default:
        for (const Node* input : node.inputs()) adjoints.add(input, gradient);
    }
  }

  // Only the choice that was taken gets the gradient.
  void propagate_to_choices(Builder& builder, Adjoints& adjoints, const Node& node, Node* gradient) const {
    for (size_t i = 1; i < node.inputs().size(); ++i) {
      if (!is_active(node.input(i))) continue;
      adjoints.add(node.input(i), builder.add({.kind = NodeKind::Switch,
                                               .index = node.index + static_cast<int32_t>(i - 1),
                                               .example = node.example,
                                               .may_be_absent = true,
                                               .label = builder.label},
                                              {images_[node.input(0)].value, gradient}));
    }
  }

  // Each time that the rule is mapped, its result gains a backpropagator that this call has no use for.
  Node* call_custom_rule(Builder& builder, const Node& node, Node* gradient) const {
    Node* result = builder.call(images_[node.input(0)].value, {images_[&node].value, gradient});
    for (int32_t i = 0; i <= node.index; ++i) result = builder.get(result, 0);
    return result;
  }

  core::SmallVector<uint8_t, 8> active_inputs(const Node& node) const {
    core::SmallVector<uint8_t, 8> flags;
    for (const Node* input : node.inputs()) flags.push_back(static_cast<uint8_t>(is_active(input)));
    return flags;
  }

  void propagate_through_late_rule(Builder& builder, Adjoints& adjoints, const Node& node) const {
    const Nodes output_gradients = adjoints.items(&node, node.wanted.size());
    if (std::ranges::all_of(output_gradients, std::logical_not())) return;
    const Nodes gradients = differentiate_late_rule(
        builder, {node, images_of(node.inputs()), {}, output_gradients, active_inputs(node)});
    for (size_t i = 0; i < gradients.size(); ++i) adjoints.add(node.input(i), gradients[i]);
  }

  void propagate_through_rule(Builder& builder, Adjoints& adjoints, const Node& node) const {
    const Nodes& results = images_[&node].results;
    const Nodes output_gradients =
        results.size() == 1 ? Nodes{adjoints.total(&node)}
                            : adjoints.items(&node, differentiable_outputs(*node.primitive, results.size()));
    if (std::ranges::all_of(output_gradients, std::logical_not())) return;
    const Nodes gradients =
        expand_rule(builder, {node, images_of(node.inputs()), results, output_gradients, active_inputs(node)},
                    options_.defers_failures);
    for (size_t i = 0; i < gradients.size(); ++i) adjoints.add(node.input(i), gradients[i]);
  }

  using Pair = std::pair<const FuncGraph*, FuncGraph*>;

  const FuncGraph& root_;
  ArrayRef<uint8_t> wanted_;
  Differentiation options_;
  const ir::Nesting nesting_;  // A copy, since adding the images counts as an edit.
  ir::NodeMap<Image> images_;
  std::vector<Pair> graphs_;
};

}  // namespace

FuncGraph& dfunctor(const FuncGraph& graph, ArrayRef<uint8_t> wanted, Differentiation options) {
  return DFunctor(graph, wanted, options).run();
}

FuncGraph& gradient_graph(const FuncGraph& graph, ArrayRef<uint8_t> wanted, Differentiation options) {
  const FuncGraph& forward = dfunctor(graph, wanted, options);
  Builder builder(graph.manager().add_graph(graph.name + "_gradient"));
  Nodes seeds;
  Nodes arguments;
  for (const Node* result : graph.output()->inputs())
    seeds.push_back(builder.parameter(result->example, result->name.empty() ? "" : "d" + result->name,
                                      options.may_lack_seeds));
  for (const Node* parameter : graph.parameters())
    arguments.push_back(graph.manager().add_parameter(builder.graph(), *parameter));

  const FuncGraph& backward = *builder.get(inline_body(builder, forward, arguments), 1)->callee;
  Node* gradients = inline_body(builder, backward, builder.tuple(seeds));
  Nodes results;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] != 0) results.push_back(builder.get(gradients, i + 1));
  }
  builder.finish(builder.tuple(results));
  return builder.graph();
}

}  // namespace eagre::autodiff
