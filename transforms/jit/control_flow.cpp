// The control-flow constructs. Each runs at once, or joins the trace of a `jit`. Under any other interpreter
// it is traced by itself and handed over as one call, since its path may differ from sample to sample.
#include "eagre/control_flow.hpp"

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/traced.hpp"
#include "transforms/jit/nested.hpp"

namespace eagre::detail {
namespace {

using engine::Trace;

// An eager call takes about two kilobytes of stack, and more with a body of some size.
constexpr int kDeepestEagerCall = 100;
[[gnu::tls_model("initial-exec")]] constinit thread_local int eager_calls = 0;

// The branch that one element selects. Attributes: the number of branches, or 0 for a truth value.
struct BranchIndex final : ir::Primitive {
  constexpr BranchIndex() : Primitive("branch_index", {.rule = ir::Rule::None}) {}

  void infer(const ir::Call& /*call*/, ir::Outputs outputs) const override {
    outputs[0] = core::placeholder({}, kInt64);
  }
  void compute(const ir::Call& call, ir::Outputs outputs) const override {
    const Scalar value = core::read_element(core::data<std::byte>(call.inputs[0]), call.inputs[0].dtype());
    const int64_t count = call.attributes[0];
    const int64_t index = count == 0 ? int64_t{value.to<double>() != 0} : value.to<int64_t>();
    if (count != 0 && (index < 0 || index >= count))
      fail("switch_layer", "index ", index, " is out of range for ", count, " layers");
    core::allocate(outputs[0]);
    *core::data<int64_t>(outputs[0]) = index;
  }
};

Tensor branch_index(std::string_view op, const Tensor& selector, int64_t count = 0) {
  if (selector.numel() != 1) {
    fail(op, "expected ", count == 0 ? "a condition" : "an index", " of one element, got shape ",
         selector.sizes(),
         count == 0 ? "; reduce it with any() or all(), or choose elements with where()" : "");
  }
  return ops::apply<BranchIndex>(count, selector);
}

bool is_eager() { return core::thread_state().interpreter == nullptr; }

// Gives `construct` the current trace, or else one of its own, which is then run.
Packed traced(core::FunctionRef<Packed(Trace&)> construct) {
  if (Trace* trace = Trace::current()) return construct(*trace);
  Trace::Outcome outcome = Trace::of({}, [&](TensorList /*none*/) { return construct(*Trace::current()); });
  outcome.structure.tensors = outcome.function(std::move(outcome.captured), outcome.escaped);
  return std::move(outcome.structure);
}

Packed run_branches(std::string_view op, const Tensor& selector, int64_t count, const Branches& branches) {
  const Tensor index = branch_index(op, selector, count);
  if (core::has_data(index)) return branches(*core::data<int64_t>(index));
  return traced([&](Trace& trace) {
    return engine::trace_branches(trace, op, index, count == 0 ? 2 : count, branches);
  });
}

// loop(state) = condition(state) ? loop(body(state)) : state
Packed trace_loop(Trace& trace, std::string_view op, const Condition& condition, const Body& body,
                  const Packed& state) {
  Body loop;
  loop = [&](const Packed& now) {
    return engine::trace_branches(trace, op, branch_index(op, condition(now)), 2, [&](int64_t goes_on) {
      if (goes_on == 0) return now;
      const Packed next = body(now);
      engine::require_alike(op, "the states before and after a step", now, next);
      return engine::trace_call(trace, op, &loop, loop, next);
    });
  };
  return engine::trace_call(trace, op, &loop, loop, state, engine::Returns::LikeArguments);
}

int64_t length_of(const Packed& sequence) {
  if (sequence.tensors.empty()) fail("scan", "the sequence holds no tensor");
  const Tensor& first = sequence.tensors[0];
  for (const Tensor& tensor : sequence.tensors) {
    if (tensor.dim() == 0 || tensor.size(0) == 0 || tensor.size(0) != first.size(0))
      fail("scan", "expected first dimensions of one size above 0, got shapes ", first.sizes(), " and ",
           tensor.sizes());
  }
  return first.size(0);
}

std::pair<Packed, Packed> unroll_scan(const ScanBody& body, Packed carry, const Packed& sequence,
                                      int64_t length) {
  Packed item = sequence;
  Packed outputs;
  std::vector<std::vector<Tensor>> columns;
  for (int64_t position = 0; position < length; ++position) {
    for (size_t i = 0; i < item.tensors.size(); ++i) item.tensors[i] = sequence.tensors[i][position];
    auto [next, output] = body(carry, item);
    if (position == 0) outputs = output;
    engine::require_alike("scan", "the outputs of all steps", outputs, output);
    columns.resize(output.tensors.size());
    for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(std::move(output.tensors[i]));
    carry = std::move(next);
  }
  for (size_t i = 0; i < columns.size(); ++i) outputs.tensors[i] = stack(columns[i]);
  return {std::move(carry), std::move(outputs)};
}

// A loop whose state is the carry, a list for each tensor of the sequence, the list of outputs, and a count.
class ScanTracer {
 public:
  ScanTracer(Trace& trace, const ScanBody& body, const Packed& carry, const Packed& sequence)
      : trace_(trace), body_(body), carry_(carry), sequence_(sequence) {}

  // The tensors of the last carry, and then the stacked outputs.
  Packed run(int64_t length) {
    Packed state{{.tensors = carry_.tensors}};
    for (const Tensor& tensor : sequence_.tensors) {
      ir::Node* array = trace_.node_of(ops::current_value(tensor));
      state.tensors.push_back(list_of(trace_.builder().unstack(array, {})));
    }
    state.tensors.push_back(list_of(trace_.builder().tuple({})));
    state.tensors.push_back(scalar_tensor(length, kInt64));
    state = trace_loop(
        trace_, "scan", [](const Packed& now) { return now.tensors.back(); },
        [this](const Packed& now) { return step(now); }, state);

    ir::Node* outputs = trace_.node_of(state.tensors[state.tensors.size() - 2]);
    state.tensors.resize(carry_.tensors.size());
    for (size_t i = 0; i < output.tensors.size(); ++i) {
      core::Shape sizes(output.tensors[i].sizes());
      sizes.insert_at(0, length);
      const Tensor type = core::placeholder(sizes, output.tensors[i].dtype());
      ir::Node* array = trace_.builder().stack(outputs, {static_cast<int64_t>(i) + 1, true}, type);
      state.tensors.push_back(trace_.opaque_value_of(array, type));
    }
    return state;
  }

  Packed output;

 private:
  Tensor list_of(ir::Node* node) { return trace_.opaque_value_of(node, core::placeholder({}, kFloat32)); }

  Packed step(const Packed& now) {
    const size_t carried = carry_.tensors.size();
    Packed next = now;
    Packed carry = carry_;
    std::copy_n(now.tensors.begin(), carried, carry.tensors.begin());
    Packed item = sequence_;
    for (size_t i = 0; i < item.tensors.size(); ++i) {
      const Tensor type = core::placeholder(item.tensors[i].sizes().slice(1), item.tensors[i].dtype());
      ir::Node* list = trace_.node_of(now.tensors[carried + i]);
      item.tensors[i] = trace_.opaque_value_of(trace_.builder().get(list, 1, type), type, sequence_.tensors);
      next.tensors[carried + i] = list_of(trace_.builder().get(list, 0));
    }

    std::tie(carry, output) = body_(carry, item);
    engine::require_alike("scan", "the carries before and after a step", carry_, carry);
    std::ranges::copy(carry.tensors, next.tensors.begin());
    Tensor& outputs = next.tensors[next.tensors.size() - 2];
    ir::Nodes cell{trace_.node_of(outputs)};
    for (const Tensor& tensor : output.tensors) cell.push_back(trace_.node_of(ops::current_value(tensor)));
    outputs = list_of(trace_.builder().tuple(cell));
    next.tensors.back() = now.tensors.back() - 1;
    return next;
  }

  Trace& trace_;
  const ScanBody& body_;
  const Packed& carry_;
  const Packed& sequence_;
};

}  // namespace

Packed run_cond(const Tensor& predicate, const Branches& branches) {
  return run_branches("cond", predicate, 0, branches);
}

Packed run_switch(const Tensor& index, int64_t count, const Branches& branches) {
  if (count == 0) fail("switch_layer", "there are no layers");
  if (index.is_inexact()) fail("switch_layer", "expected an index of an integer dtype, got ", index.dtype());
  return run_branches("switch_layer", index, count, branches);
}

Packed run_while(const Condition& condition, const Body& body, Packed state) {
  if (!is_eager())
    return traced([&](Trace& trace) { return trace_loop(trace, "while_loop", condition, body, state); });
  while (*core::data<int64_t>(branch_index("while_loop", condition(state))) != 0) state = body(state);
  return state;
}

std::pair<Packed, Packed> run_scan(const ScanBody& body, Packed carry, const Packed& sequence) {
  const int64_t length = length_of(sequence);
  Trace* trace = Trace::current();
  if (trace == nullptr) return unroll_scan(body, std::move(carry), sequence, length);
  ScanTracer tracer(*trace, body, carry, sequence);
  const Packed all =
      engine::trace_branches(*trace, "scan", {}, 1, [&](int64_t /*only*/) { return tracer.run(length); });
  const auto outputs = all.tensors.begin() + std::ssize(carry.tensors);
  carry.tensors.assign(all.tensors.begin(), outputs);
  tracer.output.tensors.assign(outputs, all.tensors.end());
  return {std::move(carry), std::move(tracer.output)};
}

Packed run_function(const void* identity, const Body& body, const Packed& arguments) {
  if (!body) fail("GraphFunction", "the function is called before it has been given a body");
  if (!is_eager() || eager_calls == kDeepestEagerCall)
    return traced(
        [&](Trace& trace) { return engine::trace_call(trace, "GraphFunction", identity, body, arguments); });
  const core::Override deeper(eager_calls, eager_calls + 1);
  return body(arguments);
}

}  // namespace eagre::detail
