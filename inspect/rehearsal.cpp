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

}  // namespace

Rehearsal::Rehearsal(std::string_view op, const Tensor& loss, const ScheduleOptions& options)
    : Walk(root_of(op, loss), {}, options, Execution::Kernels) {
  has_sum_[schedule_.links[0].target] = 1;
}

const Segment& Rehearsal::whole() {
  segment_.describe_all();
  return segment_;
}

void Rehearsal::for_each_segment(Show show) {
  show_ = std::move(show);
  walk();
}

void Rehearsal::complete(uint32_t target) {
  if (schedule_.targets[target].stack != kNone) has_sum_[target] = 1;
}

void Rehearsal::run(const Visit& visit, OpSet ops) {
  segment_.describe(visit, ops, Route::Segment);
  const auto [place, is_new] = plans_.try_emplace(ArrayRef<uint64_t>(segment_.key).vec());
  if (is_new) place->second = segment_.compile();
  show_(segment_, place->second);
  foresee_results(place->second);
}

std::vector<Segment::Op> forward_order(const Schedule& schedule) {
  std::vector<Segment::Op> ops;
  for (size_t i = schedule.visits.size(); i-- > 0;) {
    for (Record* record : schedule.records_of(schedule.visits[i])) {
      if (record != nullptr) ops.push_back({record, &schedule.visits[i]});
    }
  }
  return ops;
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
