#include "transforms/jit/trace.hpp"

#include <algorithm>
#include <cstring>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/backward/schedule.hpp"
#include "engine/record/opaque_history.hpp"
#include "engine/record/recorder.hpp"
#include "ir/tracer.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/layout.hpp"
#include "ops/memory.hpp"
#include "ops/traced.hpp"
#include "transforms/jit/invoke.hpp"

namespace eagre::engine {

using core::impl;
using ir::Node, ir::Nodes;

namespace {

// What `tensor` holds now, if that can change without an op.
Tensor exposed_contents(const Tensor& tensor) {
  const core::TensorImpl& header = impl(tensor);
  if (!header.storage || !header.storage->is_exposed || header.history) [[likely]]
    return {};
  Tensor contents = core::new_tensor(header.sizes, header.dtype);
  kernels::copy(contents, tensor);
  return contents;
}

void require_contents(const Tensor& tensor, const Tensor& contents) {
  if (!contents.defined()) return;
  const core::Override<core::ThreadState> untraced(core::thread_state(), {.grad_enabled = false});
  const Tensor now = ops::row_major(tensor);
  if (std::memcmp(core::data<void>(now), core::data<void>(contents), now.nbytes()) == 0) return;
  fail("jit", "the memory of a tensor of shape ", now.sizes(),
       " was written through a pointer after an op had used it, but inside jit that op has not run yet; "
       "make a new tensor for each value");
}

}  // namespace

// The C++ code runs before the program does, so a pointer would see its reads and writes out of order.
void Trace::before_raw_access(const Tensor& tensor) const {
  const auto shares_memory = [&](const Tensor& other) { return core::have_one_storage(tensor, other); };
  const auto tensor_of = [](const Input& input) -> const Tensor& { return input.binding->value; };
  if (std::ranges::any_of(arguments_, shares_memory) ||
      std::ranges::any_of(inputs_, shares_memory, tensor_of)) {
    fail("data_ptr", "an op has used this tensor of shape ", tensor.sizes(),
         ", but inside jit that op has not run yet; fill the tensor before its first use, or make a new one");
  }
  if (outer_ != nullptr) outer_->before_raw_access(tensor);
}

// The first bindings are those of the arguments.
bool Trace::stands_for(const Tensor& value, const Tensor& other) {
  const size_t number = impl(value).binding;
  if (number >= std::min(arguments_.size(), bindings_.size()) ||
      !core::have_one_header(bindings_[number].value, value))
    return outer_ != nullptr && outer_->stands_for(value, other);
  compares_arguments_ |= core::has_data(other);
  return core::have_one_header(arguments_[number], other);
}

void Trace::Input::require_unchanged() const { require_contents(binding->value, contents); }

void Trace::Input::require_same_tensor() const {
  const core::TensorImpl& now = impl(binding->value);
  const bool keeps_history = is_written || (history.origin ? now.history.get() == history.origin.get()
                                                           : !now.history || binding->carries_gradient);
  if (now.data == data && keeps_history) return;
  fail("jit", "set_data, detach_ or requires_grad_ changed a tensor of shape ", now.sizes,
       " after an op had used it, but inside jit that op has not run yet; do that outside");
}

Trace::Frame::Frame(Trace& trace, std::string name)
    : builder(trace.stop_deferring().add_graph(std::move(name))), trace_(trace) {
  trace.frames_.push_back(this);
  trace.early_draws_.set_in_control_flow(trace.frames_.size() > 1);
}

Trace::Frame::~Frame() {
  for (auto entry = undo_.rbegin(); entry != undo_.rend(); ++entry) *entry->first = entry->second;
  trace_.frames_.pop_back();
  trace_.early_draws_.set_in_control_flow(trace_.frames_.size() > 1);
}

Tensor Trace::Frame::parameter(const Tensor& type, const Tensor& model) {
  // The body may turn recording on, and then the next step's array has a history. A list has no model.
  const core::Override recording(core::thread_state().grad_enabled, is_grad_enabled() || model.defined());
  Tensor value = trace_.opaque_value_of(builder.parameter(model), type);
  trace_.binding_of(value).is_parameter = true;
  return value;
}

Trace::Trace(TensorList arguments, bool serves_one_call)
    : arguments_(arguments), early_draws_(serves_one_call) {
  if (outer_ != nullptr) loops = outer_->loops;
}

Trace::~Trace() { restore_histories(); }

// A recorded write has given a tensor from outside a history of placeholders.
void Trace::restore_histories() {
  for (Input& input : inputs_) {
    if (input.is_write_recorded) set_history(input.binding->value, input.history);
  }
}

void Trace::release_tensors() {
  root_->undo_.clear();
  inputs_.clear();
  bindings_ = {};
}

Trace::Outcome Trace::of(TensorList arguments, core::FunctionRef<detail::Packed(TensorList)> body,
                         Programs* programs) {
  Trace trace(arguments, programs != nullptr && core::thread_state().interpreter == nullptr);
  detail::Packed result;
  core::SmallVector<const Binding*, 8> results;
  {
    const core::Override<ir::Interpreter*> tracing(core::thread_state().interpreter, &trace);
    const core::Override<ir::Interpreter*> within(core::thread_state().trace, &trace);
    // A `checkpoint` around the call must not count these records, which its second run will not make.
    RecordCollector own_records;
    // With the histories of the arguments, a backward pass sees how they and the captured tensors are
    // related.
    core::SmallVector<Tensor, 8> placeholders, contents;
    for (const Tensor& argument : arguments) {
      contents.push_back(exposed_contents(argument));
      placeholders.push_back(core::placeholder_like(argument));
      ops::show_strides(placeholders.back(), ops::shown_strides(argument));
      set_history(placeholders.back(), edge_of(argument));
    }
    trace.backlog_.open();
    for (const Tensor& placeholder : placeholders) trace.add_input(trace.bindings_.add_own(placeholder));
    result = body(placeholders);
    for (const Tensor& value : std::exchange(result.tensors, {})) results.push_back(&trace.binding_of(value));
    trace.backlog_.abandon();
    for (size_t i = 0; i < arguments.size(); ++i) {
      require_contents(arguments[i], contents[i]);
      const Input& input = trace.inputs_[i];
      if (arguments[i].requires_grad()) {
        input.require_same_tensor();
      } else if (placeholders[i].requires_grad() && !input.is_written) {
        arguments[i].requires_grad_();
      }
    }
  }
  return trace.finish(std::move(result), results, programs);
}

ir::Builder& Trace::builder() {
  stop_deferring();
  ir::Builder& innermost = frames_.back()->builder;
  innermost.label.scope = core::Ref<core::Scope>::share(core::thread_state().scope);
  return innermost;
}

Binding& Trace::add_input(Binding& binding) {
  const Tensor& value = binding.value;
  const core::TensorImpl& header = impl(value);
  // A weight that is frozen now may require a gradient again by the time that the program is called.
  binding.carries_gradient = engine::requires_grad(value) || header.gradient_slot;
  binding.input = static_cast<uint32_t>(inputs_.size());
  binding.id = ~static_cast<ValueId>(inputs_.size());
  if (!is_deferring()) binding.node = root_->builder.parameter(core::placeholder_like(value));
  inputs_.push_back({&binding, header.data, exposed_contents(value)});
  Input& input = inputs_.back();
  if (!backlog_.is_open()) input.history = edge_of(value);
  has_exposed_input_ |= input.contents.defined();
  return binding;
}

// A record from before the trace holds values whose own gradients the graph could not follow, and the pass
// would free them.
void Trace::before_backward(TensorList outputs, TensorList variables, uint64_t horizon) {
  backlog_.catch_up();
  for (Trace* trace = this; trace != nullptr; trace = trace->outer_) trace->takes_gradients_ = true;
  const auto edges_of = [this](TensorList ends) {
    std::vector<Edge> edges;
    for (const Tensor& end : ends) {
      if (!end.requires_grad()) continue;
      // The ops follow from its history, so it is an input even if none of them reads it.
      if (core::has_data(end)) binding_of(end);
      edges.push_back(edge_of(end));
    }
    return edges;
  };
  const std::vector<Edge> roots = edges_of(outputs), requested = edges_of(variables);
  if (requested.empty()) return;
  const Schedule pass(roots, requested, {.horizon = horizon});
  for (const Visit& visit : pass.visits) {
    if (visit.runs != 0 && !is_made_since(pass.records_of(visit).back(), start_))
      fail_incomplete_gradient("an argument or a captured tensor");
  }
  if (loops != nullptr) loops->add_pass(roots, requested, horizon);
}

void Trace::require_in_scope(const Binding& binding) const {
  if (depth_of(*binding.home) < frames_.size()) return;
  fail("jit", "a tensor of shape ", impl(binding.value).sizes,
       " has escaped from a trace, a branch or a loop body; return it from there");
}

size_t Trace::depth_of(const ir::FuncGraph& graph) const {
  const auto is_its_frame = [&](const Frame* frame) { return &frame->builder.graph() == &graph; };
  return static_cast<size_t>(std::ranges::find_if(frames_, is_its_frame) - frames_.begin());
}

Node* Trace::node_of(const Tensor& value) {
  stop_deferring();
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
  return stops_gradient(binding, value.requires_grad()) ? stopped(builder(), node, value) : node;
}

Node* Trace::stopped(ir::Builder& builder, Node* node, const Tensor& type) {
  Node*& known = frames_.back()->stopped_[node];
  if (known == nullptr) {
    const Tensor* input = &type;
    Tensor result;
    known = ir::add_application(builder, {ops::stop_gradient_primitive(), {}, {&input, 1}}, node,
                                {&result, 1})[0];
  }
  return known;
}

Tensor Trace::value_of(Node* node, const Tensor& type, bool is_tracked) {
  return bind(core::placeholder_like(type), node, is_tracked).value;
}

Tensor Trace::opaque_value_of(Node* node, const Tensor& type, TensorList sources) {
  const bool is_tracked = is_grad_enabled() && type.is_inexact();
  Tensor value = value_of(node, type, is_tracked);
  if (is_tracked) record_opaque(value, sources);
  return value;
}

Tensor Trace::alias(const Tensor& value) {
  if (impl(value).kind != core::ValueKind::Array) return core::alias(value);
  backlog_.catch_up();
  const Binding& binding = binding_of(value);
  Tensor alias = value_of(binding.node, value, binding.carries_gradient || value.requires_grad());
  bindings_[bindings_.size() - 1].id = binding.id;
  return alias;
}

Nodes Trace::inline_program(const Program& program, ArrayRef<Node*> inputs) {
  ir::Builder& here = builder();
  Node* call = here.call(here.closure(program.copy_to(*manager_)), inputs);
  Nodes results;
  for (const Tensor& type : program.outputs()) results.push_back(here.get(call, results.size(), type));
  return results;
}

void Trace::apply(const ir::Call& call, ir::Outputs outputs) {
  // A view reads nothing yet, and a loop may take very many.
  for (size_t i = 0; has_exposed_input_ && !call.primitive.traits().view && i < call.inputs.size(); ++i) {
    const Binding* known = call.inputs[i].defined() ? bindings_.find(call.inputs[i]) : nullptr;
    if (known != nullptr && known->input) inputs_[*known->input].require_unchanged();
  }
  if (!is_deferring() || !try_defer(call, outputs)) add_nodes(call, outputs);
  const ir::Traits& traits = call.primitive.traits();
  if (traits.may_draw())
    early_draws_.meet_op(call.primitive.name(), traits.random && program_of(call) == nullptr);
}

void Trace::add_nodes(const ir::Call& call, ir::Outputs outputs) {
  const Program* program = program_of(call);
  Nodes inputs;
  bool is_tracked = false;
  for (size_t i = program == nullptr ? 0 : 1; i < call.inputs.size(); ++i) {
    inputs.push_back(node_of(call.inputs[i]));
    is_tracked |= call.inputs[i].requires_grad();
  }

  if (program != nullptr) call.primitive.infer(call, outputs);
  const Nodes results = program != nullptr ? inline_program(*program, inputs)
                                           : ir::add_application(builder(), call, inputs, outputs);
  if (program == nullptr && call.primitive.traits().may_draw()) results[0]->has_effect = true;
  for (size_t i = 0; i < outputs.size(); ++i)
    bind(outputs[i], results[i], passes_gradient(call, outputs[i], is_tracked));
}

void Trace::assign(std::string_view op, Binding& binding, Node* node) {
  const size_t level = binding.home == nullptr ? 0 : depth_of(*binding.home);
  if (binding.is_parameter) {
    fail(op,
         "cannot change the state of a traced loop, or an argument of a traced function, in place; use the "
         "op's out-of-place form");
  }
  if (level < sealed_depth) fail(op, "under jit, a gradient rule can change only its own tensors in place");
  for (Region* region : regions) {
    const auto is_this = [&](const Tensor& other) { return core::have_one_header(other, binding.value); };
    const bool is_its_own =
        level >= region->depth || (binding.input && *binding.input >= region->known_inputs);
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
  stop_deferring();
  Binding& binding = binding_of(target);
  const bool is_tracked = value.requires_grad();
  const bool is_recorded = is_tracked && is_grad_enabled();
  if (is_tracked && binding.home != home()) {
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
