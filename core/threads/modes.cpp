// The guards that set the modes of a thread, and the cell that it is in.
#include "core/scope.hpp"
#include "core/thread_state.hpp"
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

CellGuard::CellGuard(std::string_view name, SourceLine place)
    : scope_(new core::Scope(thread_state().scope, name, place.file, place.line)) {
  thread_state().scope = scope_;
}

CellGuard::~CellGuard() {
  const auto scope = core::Ref<core::Scope>::adopt(scope_);
  thread_state().scope = scope->parent.get();
}

}  // namespace eagre
