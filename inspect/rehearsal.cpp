#include "inspect/rehearsal.hpp"

#include "core/failure.hpp"
#include "engine/record/recorder.hpp"

namespace eagre::engine {
namespace {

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

}  // namespace eagre::engine
