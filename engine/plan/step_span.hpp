// What profilers are told about the steps of a plan.
#pragma once

#include "engine/plan/plan.hpp"
#include "ops/call_span.hpp"

namespace eagre::engine {

void describe_step(const Step& step, ir::Inputs inputs, core::Activity& activity);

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
