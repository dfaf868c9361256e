#include "inspect/rehearsal.hpp"

#include "core/failure.hpp"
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
    : Walk({root_of(op, loss), {}, stacks_contractions}, Execution::Kernels, true) {
  sums_[schedule_.links[0].target] = some_sum();
}

const Segment& Rehearsal::whole() {
  describe(0, schedule_.visits.size(), Route::Segment);
  return segment_;
}

void Rehearsal::for_each_segment(Show show, Foresee foresee) {
  show_ = std::move(show);
  foresee_ = std::move(foresee);
  walk();
}

void Rehearsal::complete(uint32_t target) {
  if (schedule_.targets[target].stack != kNone) sums_[target] = some_sum();
}

bool Rehearsal::try_plan() {
  const Way way = foresee_ ? foresee_(segment_) : Way::CachedPlan;
  if (way != Way::Unplanned) go_through(way);
  return way != Way::Unplanned;
}

void Rehearsal::run_unplanned(size_t first, size_t last) {
  describe(first, last, Route::Segment);
  go_through(Way::Unplanned);
}

void Rehearsal::go_through(Way way) {
  const auto [place, is_new] = plans_.try_emplace(segment_.key);
  Plan& plan = place->second;
  if (is_new) plan = segment_.compile(execution_);
  show_(segment_, plan, way);
  for (size_t i = 0; i < segment_.externals.size(); ++i) {
    const Operand result = plan.results[i];
    if (result >= 0 || plan.constants[~result].defined()) sums_[segment_.externals[i]] = some_sum();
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
