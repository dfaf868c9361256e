// The calls of a jitted function. By default each runs its C++ code on placeholders, and only the compiled
// program is reused. With the promise of purity, the whole trace is.
#include "eagre/jit.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre {

bool is_tracing() { return core::thread_state().interpreter != nullptr; }

namespace detail {
namespace {

using engine::Trace, engine::TraceKey;

// All that a trace may have learnt about a tensor.
void add_signature(TraceKey& key, const Tensor& tensor) {
  const core::TensorImpl& header = core::impl(tensor);
  engine::add_type(key, tensor);
  key.push_back(uint64_t{tensor.requires_grad()});
  engine::add_list(key, header.contiguous ? IntArrayRef() : IntArrayRef(header.strides));
}

TraceKey signature_of(TensorList tensors, TraceKey key = {}) {
  for (const Tensor& tensor : tensors) add_signature(key, tensor);
  return key;
}

std::vector<Tensor> run(const Trace::Outcome& outcome, std::vector<Tensor> inputs) {
  inputs.insert(inputs.end(), outcome.captured.begin(), outcome.captured.end());
  return outcome.function(std::move(inputs), outcome.escaped);
}

struct PureTrace {
  Trace::Outcome outcome;
  TraceKey captured;
};

}  // namespace

struct JitCache::Entries {
  Trace::Programs programs;
  engine::Recent<PureTrace> pure_traces;
};

JitCache::JitCache(JitOptions options) : options_(options), entries_(std::make_unique<Entries>()) {}
JitCache::~JitCache() = default;

int64_t JitCache::traces() const { return entries_->programs.insertions + entries_->pure_traces.insertions; }

JitCache::Results JitCache::call(Leaves& arguments, const std::function<Packed(TensorList)>& body) {
  if (!options_.pure) {
    Trace::Outcome outcome = Trace::of(arguments.tensors, body, &entries_->programs);
    const core::RandomTape tape(outcome.draws, core::RandomTape::Mode::Supply);
    std::vector<Tensor> results = run(outcome, std::move(arguments.tensors));
    return {std::make_shared<const Packed>(std::move(outcome.structure)), std::move(results)};
  }

  const core::ThreadState& state = core::thread_state();
  arguments.words.insert(arguments.words.end(), {uint64_t{state.grad_enabled}, uint64_t{state.inference}});
  arguments.words.push_back(static_cast<uint64_t>(state.autocast));
  TraceKey key = signature_of(arguments.tensors, std::move(arguments.words));
  std::shared_ptr<const PureTrace> trace = entries_->pure_traces.find(key);
  if (!trace || trace->captured != signature_of(trace->outcome.captured)) {
    Trace::Outcome outcome = Trace::of(arguments.tensors, body);
    if (!outcome.escaped.empty()) {
      // The variable has lost its old value, so it gets the new one.
      run(outcome, std::move(arguments.tensors));
      fail("jit", "the function is said to be pure, but keeps a tensor of shape ", outcome.escaped[0].sizes(),
           " outside itself; return it, write it with copy_, or leave out .pure");
    }
    TraceKey captured = signature_of(outcome.captured);
    trace = std::make_shared<const PureTrace>(PureTrace{std::move(outcome), std::move(captured)});
    entries_->pure_traces.insert(std::move(key), trace);
  }
  return {{trace, &trace->outcome.structure}, run(trace->outcome, std::move(arguments.tensors))};
}

bool is_making_graph() { return Trace::innermost() != nullptr; }

uint64_t identity_of(const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(core::TensorImpl::of(tensor));
}

}  // namespace detail
}  // namespace eagre
