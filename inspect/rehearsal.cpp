#include "inspect/rehearsal.hpp"

#include <map>

#include "core/failure.hpp"
#include "engine/backward/cuts.hpp"
#include "engine/record/recorder.hpp"
#include "ops/call_span.hpp"

namespace eagre::engine {
namespace {

using core::text;

Edge root_of(std::string_view op, const Tensor& loss) {
  if (!loss.defined()) fail(op, "the tensor is undefined");
  Edge root = edge_of(loss);
  if (!root.origin || root.origin->is_leaf()) {
    fail(op,
         "no op was recorded for this tensor: it is not computed from one that requires a gradient, or "
         "recording was off");
  }
  return root;
}

// A key says only whether there is a sum.
Tensor some_sum() { return core::placeholder({}, kFloat32); }

}  // namespace

Rehearsal::Rehearsal(std::string_view op, const Tensor& loss, bool stacks_contractions)
    : root_(root_of(op, loss)), schedule_(root_, {}, stacks_contractions) {}

std::vector<Tensor> Rehearsal::first_sums() const {
  std::vector<Tensor> sums(schedule_.targets.size());
  sums[schedule_.links[0].target] = some_sum();
  return sums;
}

Segment Rehearsal::whole() const {
  Segment segment(schedule_);
  segment.describe(0, schedule_.visits.size(), first_sums(), Route::Segment, Execution::Kernels);
  return segment;
}

void Rehearsal::for_each_segment(core::FunctionRef<void(const Segment&, const Plan&)> show,
                                 const std::function<bool(const Segment&)>& misses) const {
  std::vector<Tensor> sums = first_sums();
  std::map<std::vector<uint64_t>, Plan> plans;
  Segment segment(schedule_);
  const auto go_through = [&](size_t first, size_t last) {
    segment.describe(first, last, sums, Route::Segment, Execution::Kernels);
    const auto [place, is_new] = plans.try_emplace(segment.key);
    Plan& plan = place->second;
    if (is_new) plan = segment.compile(Execution::Kernels);
    show(segment, plan);
    for (size_t i = 0; i < segment.externals.size(); ++i) {
      const Operand result = plan.results[i];
      if (result >= 0 || plan.constants[~result].defined()) sums[segment.externals[i]] = some_sum();
    }
  };
  Pieces pieces(schedule_);
  for (size_t first = 0; first < schedule_.visits.size();) {
    const Visit& visit = schedule_.visits[first];
    for (uint32_t i = 0; i < visit.record->signature().gradient_outputs; ++i) {
      if (schedule_.targets[visit.first_target + i].stack != kNone) sums[visit.first_target + i] = some_sum();
    }
    const size_t last = segment_end(schedule_, first);
    segment.describe(first, last, sums, Route::Segment, Execution::Kernels);
    Pieces::Ends ends = pieces.ends(first, last);
    if (ends.size() > 1 && !(misses && misses(segment))) ends = {last};
    for (const size_t end : ends) go_through(std::exchange(first, end), end);
  }
}

SavedNote::SavedNote(Record& record, size_t index) {
  const Signature& signature = record.signature();
  const Signature::Saved& slot = signature.saved[index];
  const SavedValue& saved = record.saved()[index];
  const auto output = slot.slot - std::ssize(signature.example->inputs);
  role = output < 0 ? text("input ", slot.slot) : "result";
  if (output >= 0 && signature.example->outputs.size() > 1) role += text(" ", output);
  if (!slot.is_array) return;

  const Dtype dtype =
      (output < 0 ? signature.example->inputs[slot.slot] : signature.example->outputs[output]).dtype();
  if (saved.value.defined()) {
    state = State::Held;
    type = text(dtype, saved.value.sizes());
    bytes = ops::bytes_touched(record.held(index));
  } else if (record.outcome().way == Outcome::Way::NotRun) {
    state = State::Recomputed;
    type = text(dtype);
  } else {
    state = State::Freed;
    const auto elements = static_cast<int64_t>(saved.freed_elements);
    type = text(elements, " x ", dtype);
    bytes = elements * static_cast<int64_t>(element_size(dtype));
  }
}

}  // namespace eagre::engine
