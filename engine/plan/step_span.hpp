// What profilers are told about backward passes.
#pragma once

#include "engine/backward/segment.hpp"
#include "ops/call_span.hpp"

namespace eagre::engine {

void describe_pass(core::Activity& activity);
void describe_run(const Segment& segment, core::Activity& activity);
void describe_compilation(const Segment& segment, core::Activity& activity);
void describe_step(const Step& step, ir::Inputs inputs, core::Activity& activity);

/// Puts the ops inside it under `Gradients`.
inline core::Span pass_span() {
  return core::Span([](core::Activity& activity) { describe_pass(activity); });
}

/// Lends the cells of a segment's records to the steps of its plan, which other cells may share.
inline core::Span run_span(const Segment& segment) {
  return core::Span([&segment](core::Activity& activity) { describe_run(segment, activity); });
}

inline core::Span compilation_span(const Segment& segment) {
  return core::Span([&segment](core::Activity& activity) { describe_compilation(segment, activity); });
}

/// Times one step of a plan.
class StepSpan {
 public:
  StepSpan(const Step& step, ir::Inputs inputs, ir::Outputs results)
      : span_([&step, inputs](core::Activity& activity) { describe_step(step, inputs, activity); }),
        results_(results) {}
  StepSpan(const StepSpan&) = delete;
  StepSpan& operator=(const StepSpan&) = delete;
  ~StepSpan() {
    if (span_.activity() == nullptr) [[likely]]
      return;
    for (const Tensor& result : results_) span_.activity()->bytes += ops::bytes_touched(result);
  }

 private:
  core::Span span_;
  ir::Outputs results_;
};

}  // namespace eagre::engine
