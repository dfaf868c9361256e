#include "engine/backward/backward_pass.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "core/failure.hpp"
#include "core/span.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/backward/task_batch.hpp"
#include "engine/backward/walk.hpp"
#include "engine/plan/plan_cache.hpp"
#include "ops/traced.hpp"

namespace eagre::engine {
namespace {

void check_for_nan(const Record& record, const Tensor& gradient) {
  if (!gradient.defined() || !any(isnan(gradient.detach())).item<bool>()) return;
  // The nearest cell may lie within the library, so the outer ones are named too.
  std::string places;
  for (const core::Scope* cell = record.scope(); cell != nullptr; cell = cell->parent.get())
    places += core::text(places.empty() ? "its cell was called at " : ", from ", cell->file, ":", cell->line);
  record.fail("its gradient holds NaN; " +
              (places.empty() ? "wrap code in cell() to be told the source line" : places));
}

constinit std::atomic<CompilationObserver> compilation_observer = nullptr;

class BackwardPass final : Walk {
 public:
  BackwardPass(const BackwardRequest& request, const ScheduleOptions& options, Execution execution,
               bool detects_anomalies)
      : Walk(request.roots, request.requested, options, execution),
        request_(request),
        detects_anomalies_(detects_anomalies),
        uses_plans_(!detects_anomalies && get_plan_mode() != PlanMode::Never),
        shares_work_(options.shares_work) {}

  ~BackwardPass() {
    plan_cache().planned_records += planned_records_;
    plan_cache().unplanned_records += unplanned_records_;
  }

  std::vector<Tensor> gradients() && {
    for (size_t i = 0; i < request_.roots.size(); ++i) {
      const uint32_t target = schedule_.links[i].target;
      if (target == kNone) continue;
      sums_.add(target, request_.seeds[i]);
      has_sum_[target] = 1;
    }
    walk();
    catch_up();
    std::vector<Tensor> gradients;
    gradients.reserve(schedule_.requested_targets.size());
    for (const uint32_t target : schedule_.requested_targets) gradients.push_back(captured_[target]);
    return gradients;
  }

 private:
  bool is_behind() const { return batch_ && !batch_->empty(); }

  // Runs all that has been put off.
  void catch_up() {
    if (!is_behind()) return;
    batch_->run();
    for (const uint32_t leaf : waiting_leaves_) deliver(leaf);
    waiting_leaves_.clear();
  }

  void complete(uint32_t index) override {
    const Target& target = schedule_.targets[index];
    const bool can_wait = target.origin->is_leaf() && !target.origin->is_observed() &&
                          !static_cast<const Leaf*>(target.origin)->after_accumulation.has_had_any();
    if (can_wait && is_behind()) {
      if (target.stack != kNone) batch_->add_finish_of_stack(index);
      waiting_leaves_.push_back(index);
      return;
    }
    catch_up();
    deliver(index);
  }

  // Hooks see the gradient, and it goes wherever it is wanted.
  void deliver(uint32_t index) {
    const Target& target = schedule_.targets[index];
    sums_.finish_stack(index);
    Tensor& sum = sums_[index];
    if (!sum.defined()) return;
    has_sum_[index] = 1;
    if (target.origin->is_observed())
      sum = target.origin->attachments()->hooks.run(target.output, std::move(sum));
    if (!request_.accumulates) {
      if (target.is_requested) captured_[index] = sum;
    } else if (target.origin->is_leaf()) {
      static_cast<Leaf*>(target.origin)->accumulate(std::move(sum));
    } else if (target.origin->is_observed()) {
      for (const Attachments::Retained& retained : std::vector(target.origin->attachments()->retained)) {
        if (retained.output == target.output) retained.slot->accumulate(sum);
      }
    }
  }

  void run(const Visit& visit, OpSet ops) override {
    if (std::shared_ptr<const Plan> plan = uses_plans_ ? plan_for(visit, ops, Route::Segment) : nullptr) {
      planned_records_ += std::popcount(ops);
      return joins_batch(visit, *plan) ? put_off(std::move(plan)) : run_now(*plan);
    }
    unplanned_records_ += std::popcount(ops);
    for (OpSet op = 0; ops != 0; ops ^= op) {
      op = std::bit_floor(ops);
      run_now(*plan_for(visit, op, Route::OneRecord));
    }
  }

  // Describes the ops, and returns their plan. Null for a segment that is not yet worth compiling.
  std::shared_ptr<const Plan> plan_for(const Visit& visit, OpSet ops, Route route) {
    segment_.describe(visit, ops, route);
    PlanCache& cache = plan_cache();
    std::shared_ptr<const Plan> plan = cache.find(segment_.key);
    note_outcome(route, plan != nullptr);
    if (plan) return plan;
    if (route == Route::Segment) {
      if (get_plan_mode() == PlanMode::Auto && !cache.recurs(segment_.key)) return nullptr;
      ++cache.plans_compiled;
      if (const CompilationObserver observer = compilation_observer) observer(segment_);
    }
    const core::Span span([this](core::Activity& activity) {
      activity.name = "(compile)";
      activity.cell = segment_.ops().front().record->scope();
    });
    return cache.insert(segment_.key, segment_.compile());
  }

  void note_outcome(Route route, bool is_cached) const {
    using Way = Outcome::Way;
    const Way planned = is_cached ? Way::CachedPlan : Way::NewPlan;
    const Way unplanned = uses_plans_ ? Way::Unplanned : Way::PlansOff;
    const Outcome outcome{route == Route::Segment ? planned : unplanned,
                          execution_ == Execution::Kernels && request_.requested.empty()};
    for (const Segment::Op& op : segment_.ops()) op.record->set_outcome(outcome);
  }

  // A small cell joins a batch rather than end it. Attachments may run a checkpoint, or lend memory.
  bool joins_batch(const Visit& visit, const Plan& plan) const {
    return shares_work_ && plan.is_portable && !segment_.has_attachments &&
           (suits_task(visit) || (is_behind() && !is_large(visit)));
  }

  void fill(Frame& frame, const Plan& plan, std::vector<core::Pin::Loan>& loans) const {
    frame.reserve(plan.slots + plan.results.size());
    frame.resize(segment_.wiring.seeds.size());
    const std::span<const Segment::Op> ops = segment_.ops();
    if (segment_.has_attachments) {
      for (const Segment::Op& op : ops) op.record->restore();
    }
    {
      const std::scoped_lock lock(mutex_of(ops[0].record->call()));
      for (const Segment::Op& op : ops) op.record->hand_over(frame, loans, request_.options.retain_graph);
    }
    if (loans.empty() && !request_.options.create_graph) return;
    Tensor* values = frame.data() + segment_.wiring.seeds.size();
    const core::Pin::Loan* loan = loans.data();
    for (const Segment::Op& op : ops) {
      op.record->prepare(values, loan, request_.options.create_graph, execution_);
      values += op.record->saved().size();
      loan += op.record->formulas().size();
    }
    for (const auto& [position, formula] : segment_.formulas)
      frame.insert(frame.end(), formula->numbers.begin(), formula->numbers.end());
  }

  void put_off(std::shared_ptr<const Plan> plan) {
    Frame frame;
    std::vector<core::Pin::Loan> no_loans;
    try {
      fill(frame, *plan, no_loans);
    } catch (...) {
      // What was complete before the fault is kept, as on one thread.
      catch_up();
      throw;
    }
    foresee_results(*plan);
    if (!batch_) batch_.emplace(schedule_, sums_);
    batch_->add_run(segment_, std::move(plan), std::move(frame));
    if (batch_->is_full()) catch_up();
  }

  void run_now(const Plan& plan) {
    catch_up();
    const core::Span span([this](core::Activity& activity) { describe_run(cells_of(segment_), activity); });
    const Wiring& wiring = segment_.wiring;
    std::vector<core::Pin::Loan> loans;
    frame_.clear();
    fill(frame_, plan, loans);
    sums_.run(plan, wiring, frame_);
    if (!std::ranges::all_of(loans, &core::Pin::Loan::is_intact))
      fail("backward", "another thread wrote to a tensor while a gradient was being computed from it");

    Tensor* result = frame_.data();
    for (const auto& [target, is_late] : wiring.externals) {
      if (is_late) sums_.add(target, std::move(*result));
      ++result;
      has_sum_[target] = static_cast<uint8_t>(sums_[target].defined());
      if (detects_anomalies_) check_for_nan(*segment_.ops()[0].record, sums_[target]);
    }
    for (const Link* link : wiring.stacked) sums_.stack(*link, std::exchange(result, result + 2));
  }

  const BackwardRequest& request_;
  const bool detects_anomalies_, uses_plans_, shares_work_;
  Sums sums_{schedule_};
  std::optional<TaskBatch> batch_;
  core::SmallVector<uint32_t, 64> waiting_leaves_;
  std::unordered_map<uint32_t, Tensor> captured_;
  Frame frame_;
  int64_t planned_records_ = 0, unplanned_records_ = 0;
};

}  // namespace

void observe_compilations(CompilationObserver observer) { compilation_observer = observer; }

std::vector<Tensor> run_backward(const BackwardRequest& request) {
  const AutoGradMode recording(request.options.create_graph);
  const core::Override no_autocast(core::thread_state().autocast, {});
  const core::Span span([](core::Activity& activity) {
    activity.kind = core::Activity::Kind::Context;
    activity.cell = nullptr;
    activity.pass = core::Ref<core::Scope>::adopt(new core::Scope(nullptr, "Gradients", "", 0));
  });
  const bool is_traced = core::thread_state().interpreter != nullptr;
  const Execution execution =
      request.options.create_graph || is_traced ? Execution::Recorded : Execution::Kernels;
  const bool detects_anomalies = core::thread_state().detect_anomaly && !is_traced;
  const ScheduleOptions options{.stacks_contractions = execution == Execution::Kernels && !detects_anomalies,
                                .shares_work = execution == Execution::Kernels && can_share_work(),
                                .horizon = request.horizon};
  std::vector<Tensor> gradients = BackwardPass(request, options, execution, detects_anomalies).gradients();
  for (Tensor& gradient : gradients) {
    if (!gradient.defined() || gradient.requires_grad() || ops::is_traced(gradient)) continue;
    const auto holds_it = [&](const Tensor& seed) { return gradient.is_alias_of(seed); };
    const bool stays_a_view = request.shares_seeds && std::ranges::any_of(request.seeds, holds_it);
    gradient = stays_a_view ? core::alias(gradient) : as_private(std::move(gradient));
  }
  return gradients;
}

}  // namespace eagre::engine
