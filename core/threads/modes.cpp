// The guards that set the modes of a thread, and the cell that it is in.
#include "core/failure.hpp"
#include "core/half.hpp"
#include "core/scope.hpp"
#include "core/thread_state.hpp"
#include "eagre/autocast.hpp"
#include "eagre/autograd.hpp"
#include "eagre/cell.hpp"

namespace eagre {

using core::thread_state;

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

bool is_autocast_enabled() { return core::is_half(thread_state().autocast); }
Dtype get_autocast_dtype() { return is_autocast_enabled() ? thread_state().autocast : kFloat32; }

AutocastGuard::AutocastGuard(Dtype dtype, bool enabled) : previous_(thread_state().autocast) {
  if (core::wide_dtype(dtype) != kFloat32)
    fail("AutocastGuard", "expected bfloat16, float16 or float32, got ", dtype);
  thread_state().autocast = enabled && core::is_half(dtype) ? dtype : Dtype{};
}

AutocastGuard::~AutocastGuard() { thread_state().autocast = previous_; }

CellGuard::CellGuard(std::string_view name, SourceLine place)
    : scope_(new core::Scope(thread_state().scope, name, place.file, place.line)) {
  thread_state().scope = scope_;
}

CellGuard::~CellGuard() {
  const auto scope = core::Ref<core::Scope>::adopt(scope_);
  thread_state().scope = scope->parent.get();
}

}  // namespace eagre
