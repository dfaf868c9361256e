#include "engine/backward/task_batch.hpp"

namespace eagre::engine {
namespace {

core::TaskGraph::Cost cost_of_product(int64_t flops) {
  const core::Nanoseconds time = kNanosecondsPerFlop * static_cast<float>(flops);
  return {time, time >= core::kLargeWork};
}

}  // namespace

void describe_run(std::vector<core::Scope*> cells, core::Activity& activity) {
  activity.kind = core::Activity::Kind::Context;
  activity.cell = cells.empty() ? nullptr : cells.front();
  activity.origins = std::move(cells);
}

std::vector<core::Scope*> cells_of(const Segment& segment) {
  std::vector<core::Scope*> cells;
  for (const Segment::Op& op : segment.ops()) cells.push_back(op.record->scope());
  return cells;
}

core::TaskGraph::Task TaskBatch::add(const Work& work) {
  work_.push_back(work);
  const core::TaskGraph::Task task = graph_.add(work.kind == Work::Kind::RunPlan ? work.run->cost : 0);
  if (work.target != kNone) take_turn_at(work.target);
  return task;
}

void TaskBatch::take_turn_at(uint32_t target) {
  const int earlier = std::exchange(last_turns_[target], tasks_done_ + graph_.size()) - tasks_done_;
  if (earlier > 0 && earlier < graph_.size()) graph_.wait_for(earlier - 1);
}

void TaskBatch::add_run(const Segment& segment, std::shared_ptr<const Plan> plan, Frame frame) {
  const Wiring& wiring = segment.wiring;
  PlanRun& run = runs_.emplace_back(PlanRun{std::move(plan), wiring, std::move(frame)});
  for (const Segment::Op& op : segment.ops()) run.cost += op.record->cost();
  // Half of the cost of a product is its weight's gradient.
  for (const Link* link : wiring.stacked) run.cost -= link->last_op->cost() / 2;
  if (core::Span::innermost() != nullptr) run.cells = cells_of(segment);

  const core::TaskGraph::Task task = add({.kind = Work::Kind::RunPlan, .run = &run});
  for (const uint32_t target : wiring.seeds) take_turn_at(target);
  for (const auto& [target, is_late] : wiring.externals) {
    if (!is_late) take_turn_at(target);
  }
  uint32_t result = 0;
  for (const auto& [target, is_late] : wiring.externals) {
    if (is_late) {
      add({Work::Kind::AddTerm, target, &run, result});
      graph_.wait_for(task);
    }
    ++result;
  }
  for (const Link* link : wiring.stacked) {
    add({Work::Kind::StackTerm, link->target, &run, result, link});
    graph_.wait_for(task);
    result += 2;
  }
}

void TaskBatch::add_finish_of_stack(uint32_t target) { add({Work::Kind::FinishStack, target}); }

core::TaskGraph::Cost TaskBatch::cost_of(const Work& work) const {
  if (work.kind == Work::Kind::RunPlan) return {work.run->cost};
  if (work.kind == Work::Kind::FinishStack)
    return cost_of_product(sums_.stack_of(work.target).flops_of_finishing());
  const Tensor* term = &work.run->frame[work.result];
  if (!term->defined()) return {};
  if (work.kind == Work::Kind::AddTerm) return {kNanosecondsPerElement * static_cast<float>(term->numel())};
  return cost_of_product(sums_.stack_of(work.target).flops_of_adding(term[0], term[1]));
}

void TaskBatch::perform(const Work& work) const {
  switch (work.kind) {
    case Work::Kind::RunPlan: {
      const core::Span span([&](core::Activity& activity) { describe_run(work.run->cells, activity); });
      return sums_.run(*work.run->plan, work.run->wiring, work.run->frame);
    }
    case Work::Kind::AddTerm: return sums_.add(work.target, std::move(work.run->frame[work.result]));
    case Work::Kind::StackTerm: return sums_.stack(*work.link, &work.run->frame[work.result]);
    case Work::Kind::FinishStack: return sums_.finish_stack(work.target);
  }
}

void TaskBatch::run() {
  tasks_done_ += graph_.size();
  graph_.run([this](int task) { return cost_of(work_[task]); }, [this](int task) { perform(work_[task]); });
  work_.clear();
  runs_.clear();
}

}  // namespace eagre::engine
