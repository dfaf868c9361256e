#include <algorithm>
#include <map>

#include "core/failure.hpp"
#include "core/plain_text.hpp"
#include "core/thread_state.hpp"
#include "eagre/inspect.hpp"
#include "eagre/runtime.hpp"
#include "engine/backward/backward_pass.hpp"
#include "engine/plan/plan_cache.hpp"
#include "inspect/plan_history.hpp"
#include "inspect/rehearsal.hpp"
#include "inspect/saved_report.hpp"

namespace eagre::engine {
namespace {

using core::counted, core::text;
using Ops = std::span<const Segment::Op>;
using Way = Outcome::Way;

// Counts texts, and keeps the order in which they first came.
class Tally {
 public:
  void add(const std::string& item) {
    const auto [place, is_new] = places_.try_emplace(item, items.size());
    if (is_new) items.emplace_back(item, 0);
    ++items[place->second].second;
  }

  std::vector<std::pair<std::string, int64_t>> items;

 private:
  std::map<std::string, size_t> places_;
};

std::string times(int64_t count) { return count == 1 ? "" : text(" (", count, " times)"); }

// In the order of the forward pass.
std::string cell_names(Ops ops) {
  Tally cells;
  for (size_t i = ops.size(); i-- > 0;) {
    const core::Scope* scope = ops[i].record->scope();
    cells.add(scope == nullptr ? "(no cell)" : core::printable(core::path_of(scope)));
  }
  std::string list;
  for (const auto& [cell, count] : cells.items) list += (list.empty() ? "" : ", ") + cell;
  return list;
}

std::string optimisations_of(const Plan& plan) {
  Tally lines;
  for (const Step& step : plan.steps) {
    if (step.kind == ir::NodeKind::Accumulate)
      lines.add(text("Added to its sum in place: ", step.primitive->name()));
    if (step.loop == nullptr) continue;
    std::string ops;
    for (const Step& inner : step.unfused->steps)
      ops += text(ops.empty() ? "" : ", ", inner.primitive->name());
    lines.add("Fused into one loop: " + ops);
  }
  std::string all;
  for (const auto& [line, count] : lines.items) all += text("  ", line, times(count), ".\n");
  return all;
}

class Explanation {
 public:
  explicit Explanation(Rehearsal& rehearsal)
      : schedule_(rehearsal.schedule()),
        has_run_(schedule_.records_of(schedule_.visits[0]).back()->outcome().way != Way::NotRun) {
    rehearsal.for_each_segment([this](const Segment& segment, const Plan& plan) { add(segment, plan); });
  }

  std::string words() const {
    std::string all = text("Backward ", has_run_ ? "ran " : "will run ", planned_, " of ",
                           counted(ops_, "recorded op"), " from plans.\n");
    if (!is_ordinary_)
      all += "A pass with create_graph or chosen inputs ran some of them last. Its plans are not shown.\n";
    const auto is_shared = [](const Target& target) { return target.contractions > 1; };
    if (const int64_t shared = std::ranges::count_if(schedule_.targets, is_shared); shared > 0) {
      all += text("The terms of ", counted(shared, "shared weight"),
                  " are stacked, so that few large products make each gradient.\n");
    }
    for (const auto& [paragraph, count] : paragraphs_.items) {
      const size_t heading = paragraph.find('\n');
      all += text("\n", paragraph.substr(0, heading), times(count), paragraph.substr(heading));
    }
    return all + "\n" + saved_report(schedule_);
  }

 private:
  void add(const Segment& segment, const Plan& plan) {
    ops_ += std::ssize(segment.ops());
    if (!has_run_) return add(segment.ops(), {predict(segment)}, segment, plan);
    // A pass that was not ordinary may have divided the cell elsewhere.
    for (Ops rest = segment.ops(); !rest.empty();) {
      const Outcome outcome = rest[0].record->outcome();
      const auto differs = [&](const Segment::Op& op) { return op.record->outcome() != outcome; };
      const size_t length = std::ranges::find_if(rest, differs) - rest.begin();
      add(rest.first(length), outcome, segment, plan);
      rest = rest.subspan(length);
    }
  }

  Way predict(const Segment& segment) {
    const PlanMode mode = get_plan_mode();
    if (mode == PlanMode::Never || core::thread_state().detect_anomaly) return Way::PlansOff;
    PlanCache& cache = plan_cache();
    Way& latest = predictions_[ArrayRef<uint64_t>(segment.key).vec()];
    if (latest == Way::NewPlan || latest == Way::CachedPlan || cache.find(segment.key))
      return latest = Way::CachedPlan;
    const bool recurs = latest == Way::Unplanned || cache.has_seen(segment.key);
    return latest = recurs || mode == PlanMode::Always ? Way::NewPlan : Way::Unplanned;
  }

  void add(Ops ops, Outcome outcome, const Segment& segment, const Plan& plan) {
    const bool is_planned = outcome.way == Way::CachedPlan || outcome.way == Way::NewPlan;
    if (is_planned) planned_ += std::ssize(ops);
    is_ordinary_ = is_ordinary_ && outcome.is_ordinary;

    std::string paragraph =
        text(cell_names(ops), ": ", counted(std::ssize(ops), "op"), "\n  ", sentence_for(outcome.way), "\n");
    if (outcome.is_ordinary && (outcome.way == Way::NewPlan || outcome.way == Way::Unplanned)) {
      const bool was_compiled = plan_cache().find(segment.key) != nullptr;
      paragraph += text(has_run_ ? "  It missed" : "  It misses", " the cache because ",
                        reason_for_miss(segment, was_compiled), ".\n");
    }
    if (outcome.is_ordinary && is_planned) paragraph += optimisations_of(plan);
    if (outcome.is_ordinary && is_planned && can_share_work() && plan.is_portable &&
        suits_task(*ops[0].visit))
      paragraph += "  It is a task, which may run beside others.\n";
    paragraphs_.add(paragraph);
  }

  std::string sentence_for(Way way) const {
    const std::string_view runs = has_run_ ? "Ran" : "Will run";
    switch (way) {
      case Way::CachedPlan: return text(runs, " from a cached plan.");
      case Way::NewPlan: return text(runs, " from a newly compiled plan.");
      case Way::Unplanned:
        return text(runs, " op by op: a plan is compiled the second time that it is needed.");
      case Way::PlansOff: return text(runs, " op by op: plans are turned off, or anomaly detection is on.");
      default: return "Did not run.";
    }
  }

  const Schedule& schedule_;
  const bool has_run_;
  bool is_ordinary_ = true;
  int64_t ops_ = 0, planned_ = 0;
  std::map<std::vector<uint64_t>, Way> predictions_;
  Tally paragraphs_;
};

}  // namespace
}  // namespace eagre::engine

namespace eagre {

std::string explain(const Tensor& loss) {
  engine::Rehearsal rehearsal("explain", loss,
                              {.stacks_contractions = true, .shares_work = engine::can_share_work()});
  return engine::Explanation(rehearsal).words();
}

}  // namespace eagre
