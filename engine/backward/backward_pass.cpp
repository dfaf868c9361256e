#include "engine/backward/backward_pass.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/backward/cuts.hpp"
#include "engine/backward/segment.hpp"
#include "engine/plan/plan_cache.hpp"
#include "engine/plan/step_span.hpp"
#include "engine/record/gradient_sum.hpp"
#include "inspect/plan_history.hpp"
#include "ops/traced.hpp"

namespace eagre::engine {
namespace {

void report_nan(const Record& record, TensorList gradients) {
  const auto has_nan = [](const Tensor& gradient) {
    return gradient.defined() && any(isnan(to(gradient.detach(), kFloat64))).item<bool>();
  };
  if (std::ranges::none_of(gradients, has_nan)) return;
  // The nearest cell may lie within the library, so the outer ones are named too.
  std::string places;
  for (const core::Scope* cell = record.scope(); cell != nullptr; cell = cell->parent.get())
    places += core::text(places.empty() ? "its cell was called at " : ", from ", cell->file, ":", cell->line);
  record.fail("its gradient holds NaN; " +
              (places.empty() ? "wrap code in cell() to be told the source line" : places));
}

class BackwardPass {
 public:
  explicit BackwardPass(const BackwardRequest& request)
      : request_(request),
        execution_(request.options.create_graph || core::thread_state().interpreter != nullptr
                       ? Execution::Recorded
                       : Execution::Kernels),
        detects_anomalies_(core::thread_state().detect_anomaly &&
                           core::thread_state().interpreter == nullptr),
        mode_(detects_anomalies_ ? PlanMode::Never : get_plan_mode()),
        schedule_(request.roots, request.requested, execution_ == Execution::Kernels && !detects_anomalies_,
                  request.horizon),
        segment_(schedule_),
        pieces_(schedule_),
        sums_(schedule_.targets.size()),
        stacks_(schedule_.stacks) {}

  std::vector<Tensor> run() && {
    for (size_t i = 0; i < request_.roots.size(); ++i) {
      const uint32_t target = schedule_.links[i].target;
      if (target != kNone) sums_[target] = add_gradients(std::move(sums_[target]), request_.seeds[i]);
    }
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
    std::vector<Tensor> gradients;
    gradients.reserve(schedule_.requested_targets.size());
    for (const uint32_t target : schedule_.requested_targets) gradients.push_back(captured_[target]);
    return gradients;
  }

 private:
  void complete_leaves(size_t visits_done) {
    for (; leaves_done_ < schedule_.leaves.size(); ++leaves_done_) {
      const uint32_t leaf = schedule_.leaves[leaves_done_];
      if (schedule_.targets[leaf].ready_after > visits_done) return;
      complete(leaf);
    }
  }

  // All terms of a gradient are in: hooks see it, and it goes wherever it is wanted.
  void complete(uint32_t index) {
    const Target& target = schedule_.targets[index];
    Tensor& sum = sums_[index];
    if (target.stack != kNone) sum = add_gradients(std::move(stacks_[target.stack]).finish(), std::move(sum));
    if (!sum.defined()) return;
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

  void run_segment(size_t first, size_t last) {
    if (mode_ == PlanMode::Never) return run_one_by_one(first, last);
    if (try_plan(first, last)) return;
    const Pieces::Ends ends = pieces_.ends(first, last);
    for (const size_t end : ends) {
      if (ends.size() == 1 || !try_plan(first, end)) run_one_by_one(first, end);
      first = end;
    }
  }

  bool try_plan(size_t first, size_t last) {
    const std::shared_ptr<const Plan> plan = plan_for(first, last, Route::Segment);
    if (!plan) return false;
    plan_cache().planned_records += static_cast<int64_t>(last - first);
    run_plan(*plan);
    return true;
  }

  void run_one_by_one(size_t first, size_t last) {
    plan_cache().unplanned_records += static_cast<int64_t>(last - first);
    for (size_t visit = first; visit < last; ++visit) run_plan(*plan_for(visit, visit + 1, Route::OneRecord));
  }

  // Null for a segment that is not yet worth compiling.
  std::shared_ptr<const Plan> plan_for(size_t first, size_t last, Route route) {
    PlanCache& cache = plan_cache();
    segment_.describe(first, last, sums_, route, execution_);
    std::shared_ptr<const Plan> plan = cache.find(segment_.key);
    note_outcome(route, plan != nullptr);
    if (plan) return plan;
    if (route == Route::Segment) {
      if (mode_ == PlanMode::Auto && !cache.recurs(segment_.key)) return nullptr;
      ++cache.plans_compiled;
      remember_compilation(segment_);
    }
    const core::Span span = compilation_span(segment_);
    return cache.insert(segment_.key, segment_.compile(execution_));
  }

  void note_outcome(Route route, bool is_cached) const {
    using Way = Outcome::Way;
    const Way planned = is_cached ? Way::CachedPlan : Way::NewPlan;
    const Way unplanned = mode_ == PlanMode::Never ? Way::PlansOff : Way::Unplanned;
    const Outcome outcome{route == Route::Segment ? planned : unplanned,
                          execution_ == Execution::Kernels && request_.requested.empty()};
    for (const Visit& visit : segment_.visits()) visit.record->set_outcome(outcome);
  }

  void run_plan(const Plan& plan) {
    const core::Span span = run_span(segment_);
    std::vector<core::Pin::Loan> loans;
    frame_.clear();
    frame_.reserve(plan.slots + plan.results.size());
    for (const uint32_t target : segment_.seeds) frame_.push_back(std::move(sums_[target]));
    for (const Visit& visit : segment_.visits())
      visit.record->hand_over(frame_, loans, request_.options, execution_);
    for (const auto& [position, formula] : segment_.formulas)
      frame_.insert(frame_.end(), formula->numbers.begin(), formula->numbers.end());
    execute(plan, frame_);
    if (!std::ranges::all_of(loans, &core::Pin::Loan::is_intact))
      fail("backward", "another thread wrote to a tensor while a gradient was being computed from it");
    if (detects_anomalies_) report_nan(*segment_.visits()[0].record, frame_);

    Tensor* result = frame_.data();
    for (const uint32_t target : segment_.externals) sums_[target] = std::move(*result++);
    for (const Link& link : segment_.stacked) {
      if (link.is_transposed) std::swap(result[0], result[1]);
      if (result[0].defined())
        stacks_[schedule_.targets[link.target].stack].add(std::move(result[0]), std::move(result[1]));
      result += 2;
    }
  }

  const BackwardRequest& request_;
  const Execution execution_;
  const bool detects_anomalies_;
  const PlanMode mode_;
  const Schedule schedule_;
  Segment segment_;
  Pieces pieces_;
  std::vector<Tensor> sums_;
  std::vector<RowStack> stacks_;
  std::unordered_map<uint32_t, Tensor> captured_;
  size_t leaves_done_ = 0;
  Frame frame_;
};

}  // namespace

std::vector<Tensor> run_backward(const BackwardRequest& request) {
  const AutoGradMode recording(request.options.create_graph);
  const core::Span span = pass_span();
  std::vector<Tensor> gradients = BackwardPass(request).run();
  for (Tensor& gradient : gradients) {
    if (!gradient.defined() || gradient.requires_grad() || ops::is_traced(gradient)) continue;
    const auto holds_it = [&](const Tensor& seed) { return gradient.is_alias_of(seed); };
    const bool stays_a_view = request.shares_seeds && std::ranges::any_of(request.seeds, holds_it);
    gradient = stays_a_view ? core::alias(gradient) : as_private(std::move(gradient));
  }
  return gradients;
}

}  // namespace eagre::engine
