// The order in which a backward pass does its work. The pass that runs and the one that `explain` rehearses
// both follow it.
#pragma once

#include "engine/backward/segment.hpp"

namespace eagre::engine {

class Walk {
 protected:
  Walk(Schedule schedule, Execution execution, bool uses_plans)
      : schedule_(std::move(schedule)), execution_(execution), uses_plans_(uses_plans) {}
  ~Walk() = default;

  /// Goes through the schedule, once `sums_` holds the seeds.
  void walk();

  /// All terms of the gradient of `target` are in.
  virtual void complete(uint32_t target) = 0;
  /// Runs `segment_` from a plan. Returns false, having run nothing, if it is not yet worth one.
  virtual bool try_plan() = 0;
  /// Runs the visits `[first, last)` without a plan of their own.
  virtual void run_unplanned(size_t first, size_t last) = 0;

  void describe(size_t first, size_t last, Route route) {
    segment_.describe(first, last, sums_, route, execution_);
  }

  const Schedule schedule_;
  const Execution execution_;
  const bool uses_plans_;
  Segment segment_{schedule_};
  /// The running sum of each target.
  std::vector<Tensor> sums_ = std::vector<Tensor>(schedule_.targets.size());
};

}  // namespace eagre::engine
