#include "ir/builder.hpp"

#include <algorithm>

namespace eagre::ir {
namespace {

bool may_be_absent(const Operation& operation, ArrayRef<Node*> inputs) {
  const auto is_uncertain = [](const Node* input) { return input != nullptr && input->may_be_absent; };
  switch (operation.kind) {
    case NodeKind::Parameter:
    case NodeKind::Call: return operation.may_be_absent;
    case NodeKind::Constant: return !operation.example.defined();
    case NodeKind::LateRule: return true;
    case NodeKind::Sum: return std::ranges::all_of(inputs, is_uncertain);
    case NodeKind::Custom: return is_uncertain(inputs[1]);
    case NodeKind::Tuple:
    case NodeKind::Switch: return operation.may_be_absent || std::ranges::any_of(inputs, is_uncertain);
    default: return std::ranges::any_of(inputs, is_uncertain);
  }
}

}  // namespace

Node* fold(const Operation& operation, ArrayRef<Node*> inputs) {
  const auto* absent =
      std::ranges::find_if(inputs, [](const Node* input) { return input != nullptr && input->is_absent(); });
  const bool has_absent = absent != inputs.end();
  switch (operation.kind) {
    case NodeKind::Stack:
    case NodeKind::Unstack:
    case NodeKind::Apply: return has_absent ? *absent : nullptr;
    case NodeKind::Sum: return !has_absent ? nullptr : inputs[0]->is_absent() ? inputs[1] : inputs[0];
    case NodeKind::Get:
      if (has_absent) return *absent;
      return inputs[0]->kind == NodeKind::Tuple && operation.index < std::ssize(inputs[0]->inputs())
                 ? inputs[0]->input(operation.index)
                 : nullptr;
    default: return nullptr;
  }
}

Node* Builder::add(Operation operation, ArrayRef<Node*> inputs) {
  if (Node* known = fold(operation, inputs)) return known;
  if (operation.kind == NodeKind::Get && inputs[0]->kind == NodeKind::Tuple) return absent();
  operation.may_be_absent = may_be_absent(operation, inputs);
  return graph().manager().insert(*next_, std::move(operation), inputs);
}

Node* Builder::parameter(Tensor example, std::string name, bool may_be_absent) {
  return graph().manager().add_parameter(
      graph(), {.example = std::move(example), .may_be_absent = may_be_absent, .name = std::move(name)});
}

Node* Builder::constant(Tensor value) {
  return add({.kind = NodeKind::Constant, .example = std::move(value), .label = label}, {});
}

Node* Builder::closure(FuncGraph& callee) {
  return add({.kind = NodeKind::Closure, .callee = &callee, .label = label}, {});
}

Node* Builder::apply(const Primitive& primitive, IntArrayRef attributes, ArrayRef<Node*> inputs,
                     std::shared_ptr<const CallExample> example) {
  Tensor type = example->outputs.size() == 1 ? example->outputs[0] : Tensor();
  return add({.kind = NodeKind::Apply,
              .primitive = &primitive,
              .attributes = attributes,
              .call = std::move(example),
              .example = std::move(type),
              .label = label},
             inputs);
}

Node* Builder::call(Node* function, ArrayRef<Node*> arguments, Tensor example) {
  Nodes inputs{function};
  inputs.append(arguments);
  // Only the gradient side of a program has absent values.
  return add({.kind = NodeKind::Call,
              .example = std::move(example),
              .may_be_absent = label.is_gradient,
              .label = label},
             inputs);
}

Node* Builder::tuple(ArrayRef<Node*> items) { return add({.kind = NodeKind::Tuple, .label = label}, items); }

Node* Builder::get(Node* tuple, size_t index, Tensor example) {
  return add({.kind = NodeKind::Get,
              .index = static_cast<int32_t>(index),
              .example = std::move(example),
              .label = label},
             tuple);
}

Nodes Builder::results(Node* application, const CallExample& example) {
  const std::vector<Tensor>& examples = example.outputs;
  if (examples.size() == 1) return {application};
  Nodes items;
  for (size_t i = 0; i < examples.size(); ++i) items.push_back(get(application, i, examples[i]));
  return items;
}

Node* Builder::sum(Node* a, Node* b) {
  return add(
      {.kind = NodeKind::Sum, .example = a->example.defined() ? a->example : b->example, .label = label},
      {a, b});
}

Node* Builder::select(Node* selector, ArrayRef<Node*> choices) {
  Nodes inputs{selector};
  inputs.append(choices);
  return add({.kind = NodeKind::Switch, .example = choices[0]->example, .label = label}, inputs);
}

Node* Builder::stack(Node* list, ListLayout layout, Tensor example) {
  return add({.kind = NodeKind::Stack,
              .attributes = layout.attributes(),
              .example = std::move(example),
              .label = label},
             list);
}

Node* Builder::unstack(Node* array, ListLayout layout) {
  return add({.kind = NodeKind::Unstack, .attributes = layout.attributes(), .label = label}, array);
}

void Builder::finish(Node* output) { graph().manager().set_input(*graph().return_node(), 0, output); }

}  // namespace eagre::ir
