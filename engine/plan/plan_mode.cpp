// When plans are compiled.
#include <atomic>
#include <cstdlib>

#include "core/failure.hpp"
#include "eagre/runtime.hpp"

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

}  // namespace eagre
