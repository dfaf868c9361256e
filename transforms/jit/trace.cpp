#include "transforms/jit/trace.hpp"

#include <algorithm>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/record/opaque_history.hpp"
#include "engine/record/recorder.hpp"
#include "ir/tracer.hpp"
#include "ops/apply.hpp"
#include "ops/memory.hpp"
#include "ops/traced.hpp"
#include "transforms/jit/invoke.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using ir::Node, ir::Nodes;

[[noreturn]] void fail_escaped(const Tensor& value) {
  fail("jit", "a tensor of shape ", impl(value).sizes,
       " has escaped from a trace, a branch or a loop body; return it from there");
}

}  // namespace

Trace::Frame::Frame(Trace& trace, std::string name)
    : builder(trace.manager_.add_graph(std::move(name))), trace_(trace) {
  trace.frames_.push_back(this);
}

Trace::Frame::~Frame() {
  for (auto entry = undo_.rbegin(); entry != undo_.rend(); ++entry) *entry->first = entry->second;
  trace_.frames_.pop_back();
}

Tensor Trace::Frame::parameter(const Tensor& type, const Tensor& model) {
  // The body may turn recording on, and then the next step's array has a history. A list has no model.
  const core::Override recording(core::thread_state().grad_enabled, is_grad_enabled() || model.defined());
  Tensor value = trace_.opaque_value_of(builder.parameter(model), type);
  trace_.binding_of(value).is_parameter = true;
  return value;
}

Trace::Trace() { root_.emplace(*this, "jit"); }

Trace::~Trace() { restore_histories(); }

// A recorded write has given a tensor from outside a history of placeholders.
void Trace::restore_histories() {
  for (Input& input : inputs_) {
    if (input.is_write_recorded && input.value.defined()) set_history(input.value, input.history);
  }
}

Trace::Outcome Trace::of(TensorList arguments, core::FunctionRef<detail::Packed(TensorList)> body) {
  Trace trace;
  detail::Packed result;
  {
    const core::Override<ir::Interpreter*> tracing(core::thread_state().interpreter, &trace);
    const core::Override<ir::Interpreter*> within(core::thread_state().trace, &trace);
    // A `checkpoint` around the call must not count these records, which its second run will not make.
    RecordCollector own_records;
    std::vector<Tensor> placeholders;
    for (const Tensor& argument : arguments) {
      Tensor& placeholder = placeholders.emplace_back(core::placeholder_like(argument));
      if (argument.requires_grad()) record_opaque(placeholder);
      trace.add_input(placeholder);
      trace.inputs_.back().history = edge_of(argument);
    }
    result = body(placeholders);
    for (Tensor& tensor : result.tensors) tensor = ops::current_value(tensor);
  }
  return trace.finish(arguments.size(), std::move(result));
}

ir::Builder& Trace::builder() {
  ir::Builder& innermost = frames_.back()->builder;
  innermost.label.scope = core::Ref<core::Scope>::share(core::thread_state().scope);
  return innermost;
}

Trace::Binding& Trace::add_input(const Tensor& value) {
  Input input;
  if (core::has_data(value) && impl(value).has_one_owner() && impl(value).storage->is_borrowed()) {
    const core::Override<ir::Interpreter*> untraced(core::thread_state().interpreter, nullptr);
    input.contents = clone(core::alias(value));
  }
  input.value = value;
  input.history = edge_of(value);
  assumptions.add_input(inputs_.size(), input.history);
  inputs_.push_back(std::move(input));
  Node* parameter = root_->builder.parameter(core::placeholder_like(value));
  // A weight that is frozen now may require a gradient again by the time that the program is called.
  const bool carries_gradient = value.requires_grad() || impl(value).gradient_slot;
  return bindings_[&impl(value)] = {value, parameter,         &parameter->graph(), carries_gradient,
                                    false, inputs_.size() - 1};
}

void Trace::before_backward(TensorList outputs, TensorList variables, uint64_t horizon) {
  // Each call has to know the ends of the pass that come from outside, even if no op reads them.
  for (const TensorList ends : {outputs, variables}) {
    for (const Tensor& end : ends) {
      if (!end.requires_grad() || assumptions.is_input(end)) continue;
      if (core::has_data(end) || origin_of(end)->sequence() <= start_) binding_of(end);
    }
  }
  const std::vector<Independence> assumed = assumptions.add_pass(outputs, variables, horizon);
  if (assumed.empty()) return;
  // The pass would otherwise free what records outside have saved, before the call is refused.
  std::vector<Edge> histories;
  histories.reserve(inputs_.size());
  for (const Input& input : inputs_) histories.push_back(input.history);
  require_independence(assumed, histories);
}

Trace::Binding& Trace::binding_of(const Tensor& value) {
  const auto found = bindings_.find(&impl(value));
  if (found == bindings_.end()) return add_input(value);
  if (depth_of(*found->second.home) == frames_.size()) fail_escaped(value);
  return found->second;
}

size_t Trace::depth_of(const ir::FuncGraph& graph) const {
  const auto is_its_frame = [&](const Frame* frame) { return &frame->builder.graph() == &graph; };
  return static_cast<size_t>(std::ranges::find_if(frames_, is_its_frame) - frames_.begin());
}

Node* Trace::node_of(const Tensor& value) {
  if (!value.defined()) return nullptr;
  if (impl(value).kind != core::ValueKind::Array) return builder().constant(core::alias(value));
  const Binding& binding = binding_of(value);
  Node* node = binding.node;
  if (is_grad_enabled() && value.requires_grad()) {
    const size_t depth = depth_of(node->graph());
    for (Region* region : regions) {
      if (depth < region->depth) region->tracked.try_emplace(node, value);
    }
    return node;
  }
  if (!binding.carries_gradient && !value.requires_grad()) return node;
  Node*& stopped = frames_.back()->stopped_[node];
  if (stopped == nullptr) {
    const Tensor* input = &value;
    Tensor result;
    stopped = ir::add_application(builder(), {ops::stop_gradient_primitive(), {}, {&input, 1}}, node,
                                  {&result, 1})[0];
  }
  return stopped;
}

Tensor Trace::value_of(Node* node, const Tensor& type, bool is_tracked) {
  Tensor value = core::placeholder_like(type);
  bindings_[&impl(value)] = {value, node, &builder().graph(), is_tracked};
  return value;
}

Tensor Trace::opaque_value_of(Node* node, const Tensor& type, TensorList sources) {
  const bool is_tracked = is_grad_enabled() && type.is_floating_point();
  Tensor value = value_of(node, type, is_tracked);
  if (is_tracked) record_opaque(value, sources);
  return value;
}

Tensor Trace::alias(const Tensor& value) {
  if (impl(value).kind != core::ValueKind::Array) return core::alias(value);
  const Binding& binding = binding_of(value);
  return value_of(binding.node, value, binding.carries_gradient || value.requires_grad());
}

Nodes Trace::inline_program(const Program& program, ArrayRef<Node*> inputs) {
  ir::Builder& here = builder();
  Node* call = here.call(here.closure(program.copy_to(manager_)), inputs);
  Nodes results;
  for (const Tensor& type : program.outputs()) results.push_back(here.get(call, results.size(), type));
  return results;
}

void Trace::apply(const ir::Call& call, ir::Outputs outputs) {
  const Program* program = program_of(call);
  Nodes inputs;
  bool is_tracked = false;
  for (size_t i = program == nullptr ? 0 : 1; i < call.inputs.size(); ++i) {
    inputs.push_back(node_of(call.inputs[i]));
    is_tracked |= call.inputs[i].requires_grad();
  }
  is_tracked = is_tracked && is_grad_enabled() && call.primitive.traits().rule != ir::Rule::None;

  if (program != nullptr) call.primitive.infer(call, outputs);
  const Nodes results = program != nullptr ? inline_program(*program, inputs)
                                           : ir::add_application(builder(), call, inputs, outputs);
  if (program == nullptr && call.primitive.traits().random) results[0]->has_effect = true;
  for (size_t i = 0; i < outputs.size(); ++i)
    bindings_[&impl(outputs[i])] = {outputs[i], results[i], &builder().graph(),
                                    is_tracked && outputs[i].is_floating_point()};
}

void Trace::assign(std::string_view op, Binding& binding, Node* node) {
  const size_t home = depth_of(*binding.home);
  if (binding.is_parameter) {
    fail(op,
         "cannot change the state of a traced loop, or an argument of a traced function, in place; use the "
         "op's out-of-place form");
  }
  if (home < sealed_depth) fail(op, "under jit, a gradient rule can change only its own tensors in place");
  for (Region* region : regions) {
    const auto is_this = [&](const Tensor& other) { return other.is_same(binding.value); };
    const bool is_its_own =
        home >= region->depth || (binding.input && *binding.input >= region->known_inputs);
    if (!is_its_own && std::ranges::none_of(region->state, is_this)) region->state.push_back(binding.value);
  }
  frames_.back()->undo_.emplace_back(&binding.node, std::exchange(binding.node, node));
  if (binding.input) inputs_[*binding.input].is_written = true;
}

void Trace::rebind(const Tensor& target, Node* node) {
  assign("jit", binding_of(target), node);
  ++impl(target).history_epoch;
}

void Trace::overwrite(std::string_view op, const Tensor& target, const Tensor& value) {
  Binding& binding = binding_of(target);
  const bool is_tracked = value.requires_grad();
  const bool is_recorded = is_tracked && is_grad_enabled();
  if (is_tracked && binding.home != &builder().graph()) {
    fail(op,
         "a traced branch or loop body cannot change a tensor from outside it in place if a gradient has to "
         "flow through either; return the new value, or write a detached one");
  }
  Node* node = nullptr;
  {
    // An unrecorded write passes the gradient on to the old value, and `value` has been made to say so.
    const core::Override recording(core::thread_state().grad_enabled, is_tracked);
    node = node_of(value);
  }
  assign(op, binding, node);
  binding.carries_gradient = is_tracked;
  if (binding.input && is_recorded) inputs_[*binding.input].is_write_recorded = true;
}

}  // namespace eagre::engine
