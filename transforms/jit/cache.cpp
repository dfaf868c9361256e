// The calls of a jitted function. By default each runs its C++ code on placeholders, and only the compiled
// program is reused. With the promise of purity, the whole trace is.
#include <algorithm>
#include <unordered_map>

#include "eagre/jit.hpp"
#include "transforms/jit/trace.hpp"

namespace eagre {

bool is_tracing() { return core::thread_state().interpreter != nullptr; }

bool Tensor::is_same_in_trace(const Tensor& other) const {
  engine::Trace* trace = engine::Trace::innermost();
  if (trace == nullptr || !defined() || !other.defined()) return false;
  return trace->stands_for(*this, other) || trace->stands_for(other, *this);
}

namespace detail {
namespace {

using engine::Trace, engine::TraceKey;

// In the key of a pure trace, where the gradient mode would otherwise stand.
constexpr uint64_t kRepeatsFollow = UINT64_MAX;

// All that a trace may have learnt about a tensor.
void add_signatures(TraceKey& key, TensorList tensors) {
  for (const Tensor& tensor : tensors) {
    const core::TensorImpl& header = core::impl(tensor);
    ir::add_type(key, tensor);
    key.push_back(uint64_t{engine::requires_grad(tensor)});
    ir::add_list(key, header.contiguous ? IntArrayRef() : IntArrayRef(header.strides));
  }
}

TraceKey signature_of(TensorList tensors) {
  TraceKey key;
  add_signatures(key, tensors);
  return key;
}

bool has_repeats(TensorList tensors) {
  core::SmallVector<uint64_t, 32> identities;
  for (const Tensor& tensor : tensors) identities.push_back(identity_of(tensor));
  std::ranges::sort(identities);
  return std::ranges::adjacent_find(identities) != identities.end();
}

// Leaves each tensor in the list once, and returns the new place of each of the old entries.
std::vector<uint64_t> drop_repeats(std::vector<Tensor>& tensors) {
  std::unordered_map<uint64_t, uint64_t> known;
  std::vector<uint64_t> places;
  for (Tensor& tensor : std::exchange(tensors, {})) {
    const auto [entry, is_new] = known.try_emplace(identity_of(tensor), tensors.size());
    if (is_new) tensors.push_back(std::move(tensor));
    places.push_back(entry->second);
  }
  return places;
}

// Whether the signatures of the inputs say all that the trace has learnt of them. A backward pass looks at
// their histories too, and only distinct leaves without hooks are sure to look alike.
bool follows_from_signatures(const Trace::Outcome& outcome, TensorList arguments) {
  if (outcome.compares_arguments) return false;
  if (!outcome.takes_gradients) return true;
  core::SmallVector<const engine::Origin*, 32> leaves;
  for (const TensorList inputs : {arguments, TensorList(outcome.captured)}) {
    for (const Tensor& input : inputs) {
      const engine::Origin* origin = engine::origin_of(input);
      if (origin == nullptr) continue;
      if (!origin->is_leaf() || origin->is_observed()) return false;
      leaves.push_back(origin);
    }
  }
  std::ranges::sort(leaves);
  return std::ranges::adjacent_find(leaves) == leaves.end();
}

std::vector<Tensor> run(const Trace::Outcome& outcome, TensorList arguments, std::vector<Tensor> captured) {
  captured.insert(captured.begin(), arguments.begin(), arguments.end());
  return outcome.function(std::move(captured), outcome.escaped);
}

struct PureTrace {
  // Whether a call has anything to gain from tracing again.
  bool is_outdated(TensorList arguments) const {
    return !std::ranges::equal(captured, signature_of(outcome.captured)) ||
           (!is_general && follows_from_signatures(outcome, arguments));
  }

  Trace::Outcome outcome;
  std::vector<uint64_t> captured;  // Their signatures.
  bool is_general;                 // It `follows_from_signatures`.
};

std::shared_ptr<const PureTrace> trace_purely(TensorList arguments,
                                              const std::function<Packed(TensorList)>& body) {
  Trace::Outcome outcome = Trace::of(arguments, body);
  if (!outcome.escaped.empty()) {
    // The variable has lost its old value, so it gets the new one.
    run(outcome, arguments, outcome.captured);
    fail("jit", "the function is said to be pure, but keeps a tensor of shape ", outcome.escaped[0].sizes(),
         " outside itself; return it, write it with copy_, or leave out .pure");
  }
  const TraceKey captured = signature_of(outcome.captured);
  const bool is_general = follows_from_signatures(outcome, arguments);
  return std::make_shared<const PureTrace>(
      PureTrace{std::move(outcome), {captured.begin(), captured.end()}, is_general});
}

}  // namespace

struct JitCache::Entries {
  Trace::Programs programs;
  engine::Recent<PureTrace> pure_traces;
};

JitCache::JitCache(JitOptions options) : options_(options), entries_(std::make_unique<Entries>()) {}
JitCache::~JitCache() = default;

int64_t JitCache::traces() const { return entries_->programs.insertions + entries_->pure_traces.insertions; }

JitCache::Results JitCache::call(Leaves& arguments, const std::function<Packed(TensorList)>& body) {
  // A tensor that is passed twice has one placeholder, so that `is_same` and writes act as in eager code.
  if (has_repeats(arguments.tensors)) {
    const std::vector<uint64_t> places = drop_repeats(arguments.tensors);
    arguments.words.push_back(kRepeatsFollow);
    arguments.words.insert(arguments.words.end(), places.begin(), places.end());
    return call(arguments, [&](TensorList placeholders) {
      std::vector<Tensor> all;
      all.reserve(places.size());
      for (const uint64_t place : places) all.push_back(placeholders[place]);
      return body(all);
    });
  }
  if (options_.pure) {
    const core::ThreadState& state = core::thread_state();
    TraceKey key(arguments.words);
    key.append(
        {uint64_t{state.grad_enabled}, uint64_t{state.inference}, static_cast<uint64_t>(state.autocast)});
    add_signatures(key, arguments.tensors);
    std::shared_ptr<const PureTrace> trace = entries_->pure_traces.find(key);
    if (!trace || trace->is_outdated(arguments.tensors)) {
      trace = trace_purely(arguments.tensors, body);
      entries_->pure_traces.insert(key, trace);
    }
    const Trace::Outcome& outcome = trace->outcome;
    if (follows_from_signatures(outcome, arguments.tensors))
      return {{trace, &outcome.structure}, run(outcome, arguments.tensors, outcome.captured)};
  }

  Trace::Outcome outcome = Trace::of(arguments.tensors, body, &entries_->programs);
  const core::RandomTape tape(outcome.draws, core::RandomTape::Mode::Supply);
  std::vector<Tensor> results = run(outcome, arguments.tensors, std::move(outcome.captured));
  return {std::make_shared<const Packed>(std::move(outcome.structure)), std::move(results)};
}

bool is_making_graph() { return Trace::innermost() != nullptr; }

uint64_t identity_of(const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(core::TensorImpl::of(tensor));
}

}  // namespace detail
}  // namespace eagre
