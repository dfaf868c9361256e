// The switches and counters of the engine, and the modes of a thread.
#include "eagre/runtime.hpp"

#include <cstdlib>

#include "core/allocator.hpp"
#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/cell.hpp"
#include "engine/plan/plan_cache.hpp"

namespace eagre {
namespace {

using core::thread_state;

PlanMode plan_mode_from_environment() {
  const char* setting = std::getenv("EAGRE_PLANS");
  const std::string_view name = setting == nullptr ? "" : setting;
  if (name.empty() || name == "auto") return PlanMode::Auto;
  if (name == "always") return PlanMode::Always;
  if (name != "never") fail("EAGRE_PLANS", "expected auto, always or never, got \"", name, "\"");
  return PlanMode::Never;
}

std::atomic<PlanMode>& plan_mode() {
  static std::atomic<PlanMode> mode = plan_mode_from_environment();
  return mode;
}

}  // namespace

void set_plan_mode(PlanMode mode) { plan_mode() = mode; }
PlanMode get_plan_mode() { return plan_mode(); }

Stats stats() {
  engine::PlanCache& cache = engine::plan_cache();
  return {.live_bytes = core::live_bytes(),
          .cached_bytes = core::cached_bytes(),
          .plan_cache_bytes = static_cast<int64_t>(cache.bytes()),
          .plans_compiled = cache.plans_compiled,
          .planned_records = cache.planned_records,
          .unplanned_records = cache.unplanned_records};
}

void empty_cache() {
  engine::plan_cache().clear();
  core::release_cached_blocks();
}

CellGuard::CellGuard(std::string_view name, SourceLine place)
    : scope_(new core::Scope(thread_state().scope, name, place.file, place.line)) {
  thread_state().scope = scope_;
}

CellGuard::~CellGuard() {
  const auto scope = core::Ref<core::Scope>::adopt(scope_);
  thread_state().scope = scope->parent.get();
}

bool is_grad_enabled() { return thread_state().grad_enabled; }

AutoGradMode::AutoGradMode(bool enabled)
    : previous_(std::exchange(thread_state().grad_enabled, enabled && !thread_state().inference)) {}
AutoGradMode::~AutoGradMode() { thread_state().grad_enabled = previous_; }

InferenceMode::InferenceMode(bool enabled)
    : previous_inference_(std::exchange(thread_state().inference, enabled)),
      previous_grad_(std::exchange(thread_state().grad_enabled, !enabled)) {}

InferenceMode::~InferenceMode() {
  thread_state().inference = previous_inference_;
  thread_state().grad_enabled = previous_grad_;
}

autograd::DetectAnomalyGuard::DetectAnomalyGuard(bool enabled)
    : previous_(std::exchange(thread_state().detect_anomaly, enabled)) {}
autograd::DetectAnomalyGuard::~DetectAnomalyGuard() { thread_state().detect_anomaly = previous_; }

}  // namespace eagre
