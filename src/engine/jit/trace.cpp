#include "engine/jit/trace.hpp"

#include <algorithm>
#include <numeric>

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/jit/invoke.hpp"
#include "engine/recorder.hpp"
#include "grad/inliner.hpp"
#include "ir/tracer.hpp"
#include "ops/apply.hpp"
#include "ops/in_place.hpp"
#include "ops/memory.hpp"
#include "ops/traced.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using ir::Node, ir::Nodes;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_within_trace = false;

// The history of a value that enters a graph from a place that has no records. Inputs: whatever it is known
// to come from.
struct Boundary final : ir::Primitive {
  constexpr Boundary() : Primitive("graph_input", {.rule = ir::Rule::Late, .reads_inputs = 0}) {}

  void infer(const ir::Call& /*call*/, ir::Outputs /*outputs*/) const override {}
  void compute(const ir::Call& /*call*/, ir::Outputs /*outputs*/) const override {}
  void gradient(const ir::Backward& /*backward*/) const override {
    fail(
        "grad",
        "within a traced loop or recursion, cannot differentiate through its earlier steps or its own calls; "
        "differentiate its result instead");
  }
};

void record_boundary(const Tensor& anchor, TensorList origins, Tensor& value) {
  core::SmallVector<const Tensor*, 8> inputs{&anchor};
  for (const Tensor& origin : origins) inputs.push_back(&origin);
  record({ops::kPrimitive<Boundary>, {}, {inputs.data(), inputs.size()}}, {&value, 1});
}

[[noreturn]] void fail_escaped(const Tensor& value) {
  fail("jit", "a tensor of shape ", impl(value).sizes,
       " has escaped from a trace, a branch or a loop body; return it from there");
}

struct Output {
  Node* node;
  Tensor type;
  bool is_tracked;
};

// The `kept` outputs as a program lists them, with the differentiable ones first.
struct Arrangement {
  std::vector<size_t> places;
  std::vector<Tensor> types;
  Nodes nodes;
  size_t differentiable = 0;
};

Arrangement arrange(ArrayRef<Output> outputs, ArrayRef<size_t> kept) {
  Arrangement listed{.places = std::vector<size_t>(kept.size())};
  for (const bool is_tracked : {true, false}) {
    for (size_t i = 0; i < kept.size(); ++i) {
      const Output& output = outputs[kept[i]];
      if (output.is_tracked != is_tracked) continue;
      listed.places[i] = listed.nodes.size();
      listed.nodes.push_back(output.node);
      listed.types.push_back(output.type);
    }
    if (is_tracked) listed.differentiable = listed.nodes.size();
  }
  return listed;
}

// The graph takes its inputs to be separate values.
void require_unshared(TensorList inputs, size_t written) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i != written && inputs[written].is_alias_of(inputs[i]) &&
        ops::may_overlap(inputs[written], inputs[i])) {
      fail(
          "jit", "the function changes a tensor of shape ", inputs[written].sizes(),
          " in place, and is also given its memory as another argument or captured tensor; pass it once, and "
          "make any views inside");
    }
  }
}

}  // namespace

std::vector<Tensor> TracedFunction::operator()(std::vector<Tensor> inputs) const {
  for (const Write& write : writes) require_unshared(inputs, write.input);
  core::SmallVector<Tensor, 8> targets;
  for (const Write& write : writes) {
    targets.push_back(inputs[write.input]);
    // A record keeps its inputs as they were.
    if (is_grad_enabled()) inputs[write.input] = clone(inputs[write.input]);
  }
  std::vector<Tensor> outputs = invoke(program, inputs);
  for (size_t i = 0; i < writes.size(); ++i) {
    const AutoGradMode recording(writes[i].is_recorded);
    targets[i].copy_(outputs[writes[i].output]);
  }
  std::vector<Tensor> values;
  values.reserve(results.size());
  for (const size_t output : results) values.push_back(std::move(outputs[output]));
  return values;
}

Trace::Frame::Frame(Trace& trace, std::string name)
    : builder(trace.manager_.add_graph(std::move(name))), trace_(trace) {
  trace.frames_.push_back(this);
}

Trace::Frame::~Frame() {
  for (auto entry = undo_.rbegin(); entry != undo_.rend(); ++entry) *entry->first = entry->second;
  trace_.frames_.pop_back();
}

Tensor Trace::Frame::parameter(const Tensor& type, const Tensor& model, TensorList origins) {
  Tensor value = trace_.opaque_value_of(builder.parameter(model), type, origins);
  trace_.binding_of(value).is_parameter = true;
  return value;
}

Trace::Trace() : anchor_(core::placeholder({}, kFloat32).requires_grad_()) { root_.emplace(*this, "jit"); }

bool Trace::is_active() { return is_within_trace; }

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
    const core::Override within(is_within_trace, true);
    std::vector<Tensor> placeholders;
    for (const Tensor& argument : arguments) {
      Tensor& placeholder = placeholders.emplace_back(core::placeholder_like(argument));
      if (argument.requires_grad()) record_boundary(trace.anchor_, {}, placeholder);
      trace.add_input(placeholder);
    }
    result = body(placeholders);
    for (Tensor& tensor : result.tensors) tensor = ops::current_value(tensor);
  }
  return trace.finish(arguments.size(), std::move(result));
}

Trace::Outcome Trace::finish(size_t arguments, detail::Packed result) {
  // The results, then the new value of each input that is written and that the caller can see.
  std::vector<Output> outputs;
  const auto add_output = [&](const Tensor& value, bool is_tracked) {
    const AutoGradMode recording(is_tracked);
    outputs.push_back({node_of(value), core::placeholder_like(value), is_tracked});
  };
  for (const Tensor& value : result.tensors) add_output(value, is_grad_enabled() && value.requires_grad());
  const size_t results = outputs.size();
  for (const Input& input : inputs_) {
    if (input.is_written) add_output(input.value, input.is_write_recorded);
  }
  restore_histories();
  result.tensors.clear();
  root_->undo_.clear();
  bindings_.clear();

  // A tensor that only the trace still holds was made within it, and is a constant.
  Outcome outcome{.structure = std::move(result)};
  ir::Builder closed(manager_.add_graph("jit"));
  Nodes values;
  std::vector<size_t> kept(results);
  std::iota(kept.begin(), kept.end(), 0);
  for (size_t i = 0, written = results; i < inputs_.size(); written += inputs_[i++].is_written ? 1 : 0) {
    const Input& input = inputs_[i];
    if (i >= arguments && core::has_data(input.value) && impl(input.value).has_one_owner()) {
      values.push_back(closed.constant(core::alias(input.contents.defined() ? input.contents : input.value)));
      continue;
    }
    if (input.is_written) {
      outcome.function.writes.push_back(
          {closed.graph().parameters().size(), kept.size(), input.is_write_recorded});
      kept.push_back(written);
    }
    values.push_back(closed.parameter(core::placeholder_like(input.value)));
    if (i >= arguments) outcome.captured.push_back(input.value);
  }

  const auto [places, types, nodes, differentiable] = arrange(outputs, kept);
  for (TracedFunction::Write& write : outcome.function.writes) write.output = places[write.output];
  outcome.function.results.assign(places.begin(), places.begin() + static_cast<ptrdiff_t>(results));

  root_->builder.finish(root_->builder.tuple(nodes));
  closed.finish(autodiff::inline_body(closed, root_->builder.graph(), values));
  outcome.function.program = std::make_shared<Program>(closed.graph(), types, differentiable);
  return outcome;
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
  input.history = {core::Ref<Origin>::share(origin_of(value)), impl(value).history_output};
  inputs_.push_back(std::move(input));
  Node* parameter = root_->builder.parameter(core::placeholder_like(value));
  return bindings_[&impl(value)] = {value, parameter,         &parameter->graph(), value.requires_grad(),
                                    false, inputs_.size() - 1};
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

Tensor Trace::opaque_value_of(Node* node, const Tensor& type, TensorList origins) {
  const bool is_tracked = is_grad_enabled() && type.is_floating_point();
  Tensor value = value_of(node, type, is_tracked);
  if (is_tracked) record_boundary(anchor_, origins, value);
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
