#include "ir/tracer.hpp"

#include "core/failure.hpp"

namespace eagre::ir {

Tensor example_of(const Tensor& value) {
  if (!value.defined()) return {};
  return core::impl(value).kind == core::ValueKind::Box ? core::alias(value) : core::placeholder_like(value);
}

Nodes add_application(Builder& builder, const Call& call, ArrayRef<Node*> inputs, Outputs outputs) {
  const core::Override sizes_visible(core::thread_state().sizes_hidden, false);
  call.primitive.infer(call, outputs);
  const auto example = std::make_shared<CallExample>();
  for (size_t i = 0; i < call.inputs.size(); ++i) example->inputs.push_back(example_of(call.inputs[i]));
  for (const Tensor& output : outputs) example->outputs.push_back(example_of(output));
  return builder.results(builder.apply(call.primitive, call.attributes, inputs, example), *example);
}

void Tracer::bind(const Tensor& value, Node* node) { bindings_[&core::impl(value)] = {value, node}; }

Tensor Tracer::value_of(Node* node, const Tensor& example) {
  Tensor value = example_of(example);
  bind(value, node);
  return value;
}

Node* Tracer::node_of(const Tensor& value) {
  if (!value.defined()) return nullptr;
  const core::TensorImpl& header = core::impl(value);
  if (const auto found = bindings_.find(&header); found != bindings_.end()) return found->second.node;
  if (header.kind == core::ValueKind::Array && !header.storage)
    fail("trace", "a tensor of shape ", header.sizes, " holds no values: it has escaped from another trace");
  Node* constant = builder_.constant(core::alias(value));
  bind(value, constant);
  return constant;
}

void Tracer::apply(const Call& call, Outputs outputs) {
  Nodes inputs;
  for (size_t i = 0; i < call.inputs.size(); ++i) inputs.push_back(node_of(call.inputs[i]));
  const Nodes results = add_application(builder_, call, inputs, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) bind(outputs[i], results[i]);
}

}  // namespace eagre::ir
