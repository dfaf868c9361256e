#include "transforms/jit/nested.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "grad/passes/inliner.hpp"
#include "ops/traced.hpp"
#include "transforms/jit/invoke.hpp"

namespace eagre::engine {
namespace {

using ir::Node, ir::NodeKind, ir::Nodes;

// Tracing recurses on the C++ stack. Only a recursion whose shapes never repeat comes near this.
constexpr size_t kDeepestNesting = 600;

// What a nested graph returns: a tuple of these values, and then of the state of its region.
struct Results {
  Packed values;
  std::vector<Tensor> examples;  // Of their nodes. A list has none.
  Flags is_tracked;
};

struct Nested {
  Node* call;
  Results results;
};

// A function that is being traced.
struct Instance {
  const void* identity;
  const Packed& arguments;
  bool is_recording;
  Region& region;
  ir::FuncGraph& graph;
  const std::optional<Results>& results;
  size_t number;  // Among the functions of `Trace::loops`.
  const Instance* outer;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local const Instance* innermost_instance = nullptr;

// Abandons a branch that needs the result of a function before its type is known. Another branch will tell
// it, and then the function is traced again. It is no `std::exception`, so that user code lets it pass.
struct UnknownResult {
  const Region* region;
};

bool are_alike(const Packed& a, const Packed& b) {
  const auto have_one_type = [](const Tensor& x, const Tensor& y) {
    return x.dtype() == y.dtype() && x.sizes() == y.sizes();
  };
  return a.words == b.words && std::ranges::equal(a.tensors, b.tensors, have_one_type);
}

// A call whose results are returned as they are is returned itself, which makes it a tail call.
Node* tuple_of(ir::Builder& builder, ArrayRef<Node*> items) {
  Node* call = !items.empty() && items[0]->kind == NodeKind::Get ? items[0]->input(0) : nullptr;
  bool is_whole = call != nullptr && call->kind == NodeKind::Call && call->index == std::ssize(items);
  for (size_t i = 0; is_whole && i < items.size(); ++i)
    is_whole = items[i]->kind == NodeKind::Get && items[i]->input(0) == call &&
               items[i]->index == static_cast<int32_t>(i);
  return is_whole ? call : builder.tuple(items);
}

Results finish(Trace& trace, const Region& region, Packed values) {
  Results results;
  Nodes items;
  for (const Tensor& value : values.tensors) {
    items.push_back(trace.node_of(ops::current_value(value)));
    results.examples.push_back(items.back()->example);
    results.is_tracked.push_back(static_cast<uint8_t>(is_grad_enabled() && value.requires_grad()));
  }
  for (const Tensor& value : region.state) items.push_back(trace.node_of(value));
  trace.builder().finish(tuple_of(trace.builder(), items));
  for (Tensor& value : values.tensors) value = core::placeholder_like(value);
  results.values = std::move(values);
  return results;
}

void merge_branch(std::string_view op, std::optional<Results>& common, const Results& branch) {
  if (!common) common = branch;
  require_alike(op, "the results of the branches", common->values, branch.values);
  for (size_t i = 0; i < branch.is_tracked.size(); ++i) common->is_tracked[i] |= branch.is_tracked[i];
}

Node* call_with_state(Trace& trace, ir::FuncGraph& graph, TensorList arguments, const Region& region) {
  Nodes inputs;
  for (const Tensor& argument : arguments) inputs.push_back(trace.node_of(ops::current_value(argument)));
  for (const Tensor& value : region.state) inputs.push_back(trace.node_of(value));
  return trace.builder().call(trace.builder().closure(graph), inputs);
}

// Takes the tuple of `call` apart. `make(node, index)` gives the placeholder for a value.
Packed receive(Trace& trace, Node* call, const Results& results, TensorList state,
               core::FunctionRef<Tensor(Node*, size_t)> make) {
  Packed values = results.values;
  const size_t count = values.tensors.size();
  call->index = static_cast<int32_t>(count + state.size());
  for (size_t i = 0; i < count; ++i)
    values.tensors[i] = make(trace.builder().get(call, i, results.examples[i]), i);
  for (size_t i = 0; i < state.size(); ++i)
    trace.rebind(state[i], trace.builder().get(call, count + i, core::placeholder_like(state[i])));
  return values;
}

// A value that comes from `sources` and from a call of `instance`.
Tensor open_result(Trace& trace, const Instance& instance, Node* node, const Tensor& type,
                   TensorList sources) {
  Tensor value = trace.opaque_value_of(node, type, sources);
  trace.loops->add_open_result(instance.number, value);
  return value;
}

// For a backward pass within the trace, the region is one op: a program of its own.
void record_region(Trace& trace, const ir::FuncGraph& graph, const Region& region, const Results& results,
                   std::vector<Tensor> outputs) {
  std::vector<Tensor> inputs;
  for (Node* captured : autodiff::captures_of(graph)) {
    const auto tracked = region.tracked.find(captured);
    const Tensor type = captured->example.defined() ? captured->example : core::placeholder({}, kFloat32);
    // The tensor that the region has used may have been made within it, from a saved value.
    const bool is_tracked = tracked != region.tracked.end();
    inputs.push_back(trace.value_of(captured, type, is_tracked));
    if (is_tracked) ir::take_history(inputs.back(), tracked->second);
  }
  const auto program = std::make_shared<Program>(graph, outputs, outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (results.is_tracked[i] == 0) outputs[i] = core::placeholder_like(outputs[i]);
  }
  record_invocation(program, inputs, outputs);
}

class [[nodiscard]] OpenRegion {
 public:
  OpenRegion(Trace& trace, Region& region) : trace_(trace) { trace.regions.push_back(&region); }
  OpenRegion(const OpenRegion&) = delete;
  OpenRegion& operator=(const OpenRegion&) = delete;
  ~OpenRegion() { trace_.regions.pop_back(); }

 private:
  Trace& trace_;
};

// Runs `emit` in a graph of its own until a pass finds out nothing new, and calls that graph.
Packed trace_region(Trace& trace, std::string_view op, core::FunctionRef<Nested(Region&)> emit) {
  if (trace.depth() > kDeepestNesting) {
    fail(op,
         "control flow is nested too deeply to trace; a recursion has to come back to arguments with the "
         "same shapes, and the same values for those that are not tensors");
  }
  // Starting from the state of the region around it saves a pass at each level.
  Region region{.depth = trace.depth()};
  if (!trace.regions.empty() && trace.regions.back()->depth >= trace.sealed_depth)
    region.state = trace.regions.back()->state;
  ir::FuncGraph* graph = nullptr;
  Results results;
  for (bool is_settled = false; !is_settled;) {
    const size_t known = region.state.size();
    region.is_dirty = false;
    {
      const OpenRegion open(trace, region);
      Trace::Frame frame(trace, std::string(op));
      Nested nested = emit(region);
      frame.builder.finish(nested.call);
      graph = &frame.builder.graph();
      results = std::move(nested.results);
    }
    is_settled = !region.is_dirty && region.state.size() == known;
    if (!region.is_dirty) region.known_inputs = std::min(region.known_inputs, trace.input_count());
  }

  const bool is_tracked = region.is_open || !region.tracked.empty();
  // The inliner leaves alone what lies on the cycle of a recursion.
  Node* call = region.is_open ? autodiff::inline_body(trace.builder(), *graph, {})
                              : trace.builder().call(trace.builder().closure(*graph), {});
  std::vector<Tensor> sources;
  sources.reserve(region.tracked.size());
  for (const auto& [node, value] : region.tracked) sources.push_back(value);
  Packed values = receive(trace, call, results, region.state, [&](Node* node, size_t i) {
    const Tensor& type = results.values.tensors[i];
    if (!is_tracked || results.is_tracked[i] == 0) return trace.value_of(node, type);
    return region.is_open ? open_result(trace, *innermost_instance, node, type, sources)
                          : trace.value_of(node, type, true);
  });
  if (is_tracked && !region.is_open && std::ranges::count(results.is_tracked, 1) > 0)
    record_region(trace, *graph, region, results, values.tensors);
  return values;
}

Packed call_open(Trace& trace, const Instance& instance, const Packed& arguments) {
  if (!instance.results) {
    instance.region.is_dirty = true;
    throw UnknownResult{&instance.region};  // NOLINT(hicpp-exception-baseclass): see the type.
  }
  for (Region* region : trace.regions) region->is_open |= region->depth > instance.region.depth;
  const std::vector<Tensor> state = instance.region.state;
  Node* call = call_with_state(trace, instance.graph, arguments.tensors, instance.region);
  trace.loops->add_call(instance.number, arguments.tensors);
  return receive(trace, call, *instance.results, state, [&](Node* node, size_t i) {
    return open_result(trace, instance, node, instance.results->values.tensors[i], arguments.tensors);
  });
}

}  // namespace

void require_alike(std::string_view op, std::string_view what, const Packed& a, const Packed& b) {
  if (are_alike(a, b)) return;
  if (a.words != b.words) {
    fail(op, what,
         " differ in a length, in a number or in which tensors are defined; in a graph only the "
         "elements of tensors can vary");
  }
  for (size_t i = 0; i < a.tensors.size(); ++i) {
    const Tensor& x = a.tensors[i];
    const Tensor& y = b.tensors[i];
    if (x.dtype() != y.dtype() || x.sizes() != y.sizes())
      fail(op, what, " must be alike, but tensor ", i, " is ", x.dtype(), x.sizes(), " and ", y.dtype(),
           y.sizes());
  }
}

Packed trace_branches(Trace& trace, std::string_view op, const Tensor& selector, int64_t count,
                      TracedBranches branches) {
  return trace_region(trace, op, [&](Region& region) {
    std::vector<ir::FuncGraph*> graphs;
    std::optional<Results> common;
    UnknownResult outermost{nullptr};
    for (int64_t i = 0; i < count; ++i) {
      try {
        Trace::Frame frame(trace, "branch");
        const Results results = finish(trace, region, branches(i));
        graphs.push_back(&frame.builder.graph());
        merge_branch(op, common, results);
      } catch (const UnknownResult& unknown) {
        if (outermost.region == nullptr || unknown.region->depth < outermost.region->depth)
          outermost = unknown;
        // The function that was called is unfinished, and this graph is thrown away with it.
        for (Region* around : trace.regions) around->is_open |= around->depth > unknown.region->depth;
      }
    }
    if (!common) throw UnknownResult{outermost.region};  // NOLINT(hicpp-exception-baseclass): see the type.
    ir::Builder& builder = trace.builder();
    Nodes closures;
    for (ir::FuncGraph* graph : graphs) closures.push_back(builder.closure(*graph));
    Node* chosen = count == 1 ? closures[0] : builder.select(trace.node_of(selector), closures);
    return Nested{builder.call(chosen, {}), std::move(*common)};
  });
}

Packed trace_call(Trace& trace, std::string_view op, const void* identity, TracedBody body,
                  const Packed& arguments, Returns returns) {
  for (const Instance* open = innermost_instance; open != nullptr; open = open->outer) {
    const bool is_in_trace = std::ranges::count(trace.regions, &open->region) > 0;
    if (is_in_trace && open->identity == identity && open->is_recording == is_grad_enabled() &&
        are_alike(open->arguments, arguments))
      return call_open(trace, *open, arguments);
  }

  LoopGradients own;
  const core::Override outermost(trace.loops, trace.loops != nullptr ? trace.loops : &own);
  std::optional<Results> results;
  Packed values = trace_region(trace, op, [&](Region& region) {
    std::vector<Tensor> examples;
    examples.reserve(arguments.tensors.size());
    for (const Tensor& argument : arguments.tensors) examples.push_back(trace.node_of(argument)->example);
    if (returns == Returns::LikeArguments) results = Results{arguments, examples};
    ir::FuncGraph* graph = nullptr;
    try {
      Trace::Frame frame(trace, "function");
      graph = &frame.builder.graph();
      const uint64_t start = ir::record_mark();
      Packed parameters = arguments;
      for (size_t i = 0; i < examples.size(); ++i)
        parameters.tensors[i] = frame.parameter(arguments.tensors[i], examples[i]);
      const size_t number = trace.loops->add_function(start, parameters.tensors);
      trace.loops->add_call(number, arguments.tensors);
      for (const Tensor& value : std::vector(region.state))
        trace.rebind(value, frame.builder.parameter(core::placeholder_like(value)));
      const Instance instance{identity, arguments, is_grad_enabled(), region, *graph,
                              results,  number,    innermost_instance};
      const core::Override<const Instance*> opened(innermost_instance, &instance);
      Results found = finish(trace, region, body(parameters));
      if (results)
        require_alike(op, "the results of the function and of its inner call", found.values, results->values);
      results = std::move(found);
    } catch (const UnknownResult& unknown) {
      if (unknown.region != &region) throw;
      fail(op, "the function calls itself on every path; end the recursion in a branch of cond");
    }
    return Nested{call_with_state(trace, *graph, arguments.tensors, region), *results};
  });
  own.check();
  return values;
}

}  // namespace eagre::engine
