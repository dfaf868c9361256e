// The order in which a backward pass does its work. The pass that runs and the one that `explain` rehearses
// both follow it.
#pragma once

#include "engine/backward/segment.hpp"

namespace eagre::engine {

class Walk {
 protected:
  Walk(ArrayRef<Edge> roots, ArrayRef<Edge> requested, const ScheduleOptions& options, Execution execution)
      : schedule_(roots, requested, options), execution_(execution) {}
  ~Walk() = default;

  /// Goes through the schedule, once `has_sum_` tells of the seeds.
  void walk();

  /// All terms of the gradient of `target` have been given.
  virtual void complete(uint32_t target) = 0;
  /// Runs one segment: these ops of `visit`.
  virtual void run(const Visit& visit, OpSet ops) = 0;

  /// Updates `has_sum_` for a run of `segment_`, without waiting for its results.
  void foresee_results(const Plan& plan);

  const Schedule schedule_;
  const Execution execution_;
  /// Whether each target has had a term.
  core::SmallVector<uint8_t, 128> has_sum_ = core::SmallVector<uint8_t, 128>(schedule_.targets.size());
  Segment segment_{schedule_, has_sum_, execution_};

 private:
  void walk_visit(size_t index);
  void complete_leaves(uint64_t now);

  size_t leaves_done_ = 0;
};

}  // namespace eagre::engine
