// A stretch of a backward pass without user code, as a graph of tasks.
//
// A task runs a plan, or adds one term to a sum. It waits for the last earlier task that touched each of its
// sums, so terms are added in the order of the program, without a lock, whichever threads make them.
#pragma once

#include <deque>

#include "core/span.hpp"
#include "engine/backward/sums.hpp"

namespace eagre::engine {

class TaskBatch {
 public:
  TaskBatch(const Schedule& schedule, Sums& sums) : schedule_(schedule), sums_(sums) {}

  bool empty() const { return work_.empty(); }
  /// Terms are held until their turn, so a batch has to end.
  bool is_full() const { return work_.size() >= kMostTasks; }

  /// `frame` lacks only its seeds.
  void add_run(const Segment& segment, std::shared_ptr<const Plan> plan, Frame frame);
  void add_finish_of_stack(uint32_t target);
  void run();

 private:
  static constexpr size_t kMostTasks = 512;

  struct PlanRun {
    std::shared_ptr<const Plan> plan;
    Wiring wiring;
    Frame frame;
    std::vector<core::Scope*> cells;  // For a profiler.
    core::Nanoseconds cost = 0;
  };

  struct Work {
    enum class Kind : uint8_t { RunPlan, AddTerm, StackTerm, FinishStack };

    Kind kind;
    uint32_t target = kNone;
    PlanRun* run = nullptr;
    uint32_t result = 0;
    const Link* link = nullptr;
  };

  core::TaskGraph::Task add(const Work& work);
  void take_turn_at(uint32_t target);
  core::TaskGraph::Cost cost_of(const Work& work) const;
  void perform(const Work& work) const;

  const Schedule& schedule_;
  Sums& sums_;
  core::TaskGraph graph_;
  std::deque<PlanRun> runs_;
  core::SmallVector<Work, 64> work_;
  // For each target, the last task that has touched it, numbered from 1 through all batches.
  std::vector<int> last_turns_ = std::vector<int>(schedule_.targets.size());
  int tasks_done_ = 0;
};

/// Tells profilers the cell of each op of a plan that is about to run, since other cells may share the plan.
void describe_run(std::vector<core::Scope*> cells, core::Activity& activity);
std::vector<core::Scope*> cells_of(const Segment& segment);

}  // namespace eagre::engine
