// The backward pass of a loss, gone through without running it.
#pragma once

#include <functional>
#include <map>

#include "engine/backward/walk.hpp"

namespace eagre::engine {

class Rehearsal final : Walk {
 public:
  using Show = std::function<void(const Segment&, const Plan&)>;

  Rehearsal(std::string_view op, const Tensor& loss, const ScheduleOptions& options);

  const Schedule& schedule() const { return schedule_; }

  /// Shows each segment in turn, with the key that `backward` would give it, and its plan. It uses the
  /// rehearsal up.
  void for_each_segment(Show show);
  /// All the records as one segment.
  const Segment& whole();

 private:
  void complete(uint32_t target) override;
  void run(const Visit& visit, OpSet ops) override;

  Show show_;
  std::map<std::vector<uint64_t>, Plan> plans_;
};

/// The ops that a pass runs, in the order of the forward pass.
std::vector<Segment::Op> forward_order(const Schedule& schedule);

}  // namespace eagre::engine
