#include "engine/backward/backward_pass.hpp"

#include <algorithm>

#include "core/failure.hpp"
#include "core/span.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "engine/backward/walk.hpp"
#include "engine/plan/plan_cache.hpp"
#include "engine/record/gradient_sum.hpp"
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

constinit std::atomic<CompilationObserver> compilation_observer = nullptr;

class BackwardPass final : Walk {
 public:
  BackwardPass(const BackwardRequest& request, Execution execution, bool detects_anomalies)
      : Walk({request.roots, request.requested, execution == Execution::Kernels && !detects_anomalies,
              request.horizon},
             execution, !detects_anomalies && get_plan_mode() != PlanMode::Never),
        request_(request),
        detects_anomalies_(detects_anomalies),
        stacks_(schedule_.stacks) {}

  std::vector<Tensor> run() && {
    for (size_t i = 0; i < request_.roots.size(); ++i) {
      const uint32_t target = schedule_.links[i].target;
      if (target != kNone) sums_[target] = add_gradients(std::move(sums_[target]), request_.seeds[i]);
    }
    walk();
    std::vector<Tensor> gradients;
    gradients.reserve(schedule_.requested_targets.size());
    for (const uint32_t target : schedule_.requested_targets) gradients.push_back(captured_[target]);
    return gradients;
  }

 private:
  // Hooks see the gradient, and it goes wherever it is wanted.
  void complete(uint32_t index) override {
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

  bool try_plan() override {
    const std::shared_ptr<const Plan> plan = plan_for(Route::Segment);
    if (!plan) return false;
    plan_cache().planned_records += std::ssize(segment_.visits());
    run_plan(*plan);
    return true;
  }

  void run_unplanned(size_t first, size_t last) override {
    plan_cache().unplanned_records += static_cast<int64_t>(last - first);
    for (size_t visit = first; visit < last; ++visit) {
      describe(visit, visit + 1, Route::OneRecord);
      run_plan(*plan_for(Route::OneRecord));
    }
  }

  // Null for a segment that is not yet worth compiling.
  std::shared_ptr<const Plan> plan_for(Route route) {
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
      activity.cell = segment_.visits().front().record->scope();
    });
    return cache.insert(segment_.key, segment_.compile(execution_));
  }

  void note_outcome(Route route, bool is_cached) const {
    using Way = Outcome::Way;
    const Way planned = is_cached ? Way::CachedPlan : Way::NewPlan;
    const Way unplanned = uses_plans_ ? Way::Unplanned : Way::PlansOff;
    const Outcome outcome{route == Route::Segment ? planned : unplanned,
                          execution_ == Execution::Kernels && request_.requested.empty()};
    for (const Visit& visit : segment_.visits()) visit.record->set_outcome(outcome);
  }

  void run_plan(const Plan& plan) {
    // Other cells may share the plan, so its steps learn their cells from this span.
    const core::Span span([this](core::Activity& activity) {
      activity.kind = core::Activity::Kind::Context;
      for (const Visit& visit : segment_.visits()) activity.origins.push_back(visit.record->scope());
      activity.cell = activity.origins.front();
    });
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
  const bool detects_anomalies_;
  std::vector<RowStack> stacks_;
  std::unordered_map<uint32_t, Tensor> captured_;
  Frame frame_;
};

}  // namespace

void observe_compilations(CompilationObserver observer) { compilation_observer = observer; }

std::vector<Tensor> run_backward(const BackwardRequest& request) {
  const AutoGradMode recording(request.options.create_graph);
  const core::Span span([](core::Activity& activity) {
    activity.kind = core::Activity::Kind::Context;
    activity.cell = nullptr;
    activity.pass = core::Ref<core::Scope>::adopt(new core::Scope(nullptr, "Gradients", "", 0));
  });
  const bool is_traced = core::thread_state().interpreter != nullptr;
  const Execution execution =
      request.options.create_graph || is_traced ? Execution::Recorded : Execution::Kernels;
  std::vector<Tensor> gradients =
      BackwardPass(request, execution, core::thread_state().detect_anomaly && !is_traced).run();
  for (Tensor& gradient : gradients) {
    if (!gradient.defined() || gradient.requires_grad() || ops::is_traced(gradient)) continue;
    const auto holds_it = [&](const Tensor& seed) { return gradient.is_alias_of(seed); };
    const bool stays_a_view = request.shares_seeds && std::ranges::any_of(request.seeds, holds_it);
    gradient = stays_a_view ? core::alias(gradient) : as_private(std::move(gradient));
  }
  return gradients;
}

}  // namespace eagre::engine
