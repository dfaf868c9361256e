// A checked `jit` traces at every call, and nearly always finds a program that it has compiled. So a trace
// that only applies ops does not build its graph: it lists them, and spells out a key as it goes.
#include "ir/tracer.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre::engine {
namespace {

using core::impl;

// The low two bits of a word tell what follows.
enum Word : uint8_t { kInput, kOp, kReadOfArray, kReadOfOther };

}  // namespace

void Trace::note_input(const Tensor& value) {
  key_.push_back(kInput);
  add_type(key_, value);
}

bool Trace::try_defer(const ir::Call& call, ir::Outputs outputs) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (call.inputs[i].defined() && impl(call.inputs[i]).kind == core::ValueKind::Box) return false;
  }
  call.primitive.infer(call, outputs);
  const size_t first_read = reads_.size();
  bool is_tracked = false;
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor& input = call.inputs[i];
    if (!input.defined() || impl(input).kind != core::ValueKind::Array) {
      reads_.push_back({.other = input});
      continue;
    }
    Binding& binding = binding_of(input);
    const bool requires_grad = input.requires_grad();
    is_tracked = is_tracked || requires_grad;
    reads_.push_back({&binding, stops_gradient(binding, requires_grad)});
  }

  // New inputs have been noted by now.
  key_.insert(key_.end(), {kOp | call.inputs.size() << 2U, reinterpret_cast<uintptr_t>(&call.primitive)});
  add_list(key_, call.attributes);
  for (const Read& read : std::span(reads_).subspan(first_read)) {
    if (read.binding == nullptr) {
      key_.push_back(kReadOfOther);
      add_type(key_, read.other);
    } else {
      key_.push_back(kReadOfArray | uint64_t{read.is_stopped} << 2U | uint64_t{read.binding->number} << 3U);
    }
  }
  deferred_.push_back({&call.primitive, ir::Attributes(call.attributes), call.inputs.size(), bindings_.size(),
                       outputs.size(), core::Ref<core::Scope>::share(core::thread_state().scope)});
  for (const Tensor& output : outputs) bind_result(call, output, nullptr, is_tracked);
  return true;
}

void Trace::build_deferred() {
  is_deferring_ = false;
  ir::Builder& builder = root_->builder;
  for (const Input& input : inputs_)
    input.binding->node = builder.parameter(core::placeholder_like(input.binding->value));
  const Read* read = reads_.data();
  for (const DeferredOp& op : deferred_) {
    builder.label.scope = op.scope;
    core::SmallVector<const Tensor*, 6> inputs;
    ir::Nodes nodes;
    for (const Read* end = read + op.inputs; read != end; ++read) {
      if (read->binding == nullptr) {
        inputs.push_back(&read->other);
        nodes.push_back(read->other.defined() ? builder.constant(core::alias(read->other)) : nullptr);
        continue;
      }
      inputs.push_back(&read->binding->value);
      ir::Node* node = bindings_[read->binding->number].node;
      nodes.push_back(read->is_stopped ? stopped(builder, node, *inputs.back()) : node);
    }
    core::SmallVector<Tensor, 3> outputs(op.outputs);
    const ir::Nodes results = ir::add_application(
        builder, {*op.primitive, op.attributes, {inputs.data(), inputs.size()}}, nodes, ir::Outputs(outputs));
    if (op.primitive->traits().random) results[0]->has_effect = true;
    for (size_t i = 0; i < op.outputs; ++i) bindings_[op.first_output + i].node = results[i];
  }
  for (Binding& binding : bindings_) binding.node = bindings_[binding.number].node;
}

}  // namespace eagre::engine
