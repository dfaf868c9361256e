#include "engine/backward/walk.hpp"

#include "engine/backward/cuts.hpp"

namespace eagre::engine {

void Walk::walk() {
  auto leaf = schedule_.leaves.begin();
  const auto complete_leaves = [&](size_t visits_done) {
    while (leaf != schedule_.leaves.end() && schedule_.targets[*leaf].ready_after <= visits_done)
      complete(*leaf++);
  };
  const auto runs_planned = [this](size_t first, size_t last) {
    describe(first, last, Route::Segment);
    return try_plan();
  };
  Pieces pieces(schedule_);
  const auto run_segment = [&](size_t first, size_t last) {
    if (!uses_plans_) return run_unplanned(first, last);
    if (runs_planned(first, last)) return;
    const Pieces::Ends ends = pieces.ends(first, last);
    for (const size_t end : ends) {
      if (ends.size() == 1 || !runs_planned(first, end)) run_unplanned(first, end);
      first = end;
    }
  };

  complete_leaves(0);
  for (size_t first = 0, last = 0; first < schedule_.visits.size(); first = last) {
    const Visit& visit = schedule_.visits[first];
    if (visit.is_awaited || visit.record->is_observed()) {
      for (uint32_t i = 0; i < visit.record->signature().gradient_outputs; ++i)
        complete(visit.first_target + i);
    }
    last = segment_end(schedule_, first);
    if (visit.runs) run_segment(first, last);
    complete_leaves(last);
  }
}

}  // namespace eagre::engine
