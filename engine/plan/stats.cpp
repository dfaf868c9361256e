// When plans are compiled, and what the caches hold.
#include <cstdlib>

#include "core/failure.hpp"
#include "core/memory/allocator.hpp"
#include "engine/plan/plan_cache.hpp"
#include "kernels/loop/packings.hpp"
#include "kernels/onednn/cache.hpp"

namespace eagre {
namespace {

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
          .cached_bytes = core::cached_bytes() + kernels::packed_bytes() + kernels::onednn::cached_bytes(),
          .plan_cache_bytes = static_cast<int64_t>(cache.bytes()),
          .plans_compiled = cache.plans_compiled,
          .planned_records = cache.planned_records,
          .unplanned_records = cache.unplanned_records};
}

void empty_cache() {
  engine::plan_cache().clear();
  kernels::clear_packings();
  kernels::onednn::clear_cache();
  core::release_cached_blocks();
}

}  // namespace eagre
