#include <algorithm>

#include "eagre/ops.hpp"
#include "engine/fused_loop.hpp"
#include "engine/gradient_sum.hpp"
#include "engine/inspect/spans.hpp"
#include "engine/plan.hpp"
#include "grad/rule.hpp"
#include "ops/apply.hpp"

namespace eagre::engine {
namespace {

using ir::NodeKind;

const Tensor& value_of(const Plan& plan, const Frame& frame, Operand operand) {
  return operand >= 0 ? frame[operand] : plan.constants[~operand];
}

void run_accumulation(const Step& step, ir::Inputs inputs, Tensor& result) {
  const core::TensorImpl& sum = core::impl(inputs[0]);
  const bool is_ours = (step.spare & 1U) != 0 && core::is_sole_owner(inputs[0]) &&
                       (sum.contiguous || core::is_dense(sum.sizes, sum.strides));
  result = is_ours ? inputs[0] : clone(inputs[0]);
  step.primitive->accumulate({*step.primitive, step.attributes, inputs.from(1)}, result);
}

void run_late_rule(const Step& step, ir::Inputs inputs, ir::Outputs results) {
  core::SmallVector<Tensor, 8> values;
  for (size_t i = 0; i < inputs.size(); ++i) values.push_back(inputs[i]);
  const size_t outputs =
      (inputs.size() - step.wanted.size() + step.primitive->traits().auxiliary_outputs) / 2;
  if (std::none_of(values.begin() + step.wanted.size() + outputs, values.end(),
                   std::mem_fn(&Tensor::defined)))
    return;
  std::ranges::move(autodiff::run_rule(*step.primitive, step.attributes, step.wanted, outputs, values),
                    results.begin());
}

// Where the shapes or layouts are not what the loop was made for, its nodes run one by one.
void run_fused(const Plan& plan, const Step& step, Frame& frame, ir::Inputs inputs, ir::Outputs results) {
  if (step.loop->try_run(inputs, results)) return;
  Frame inner;
  for (const Operand operand : step.operands) inner.push_back(value_of(plan, frame, operand));
  for (const Operand slot : step.expired) frame[slot] = Tensor();
  execute(step.loop->unfused(), inner);
  std::ranges::move(inner, results.begin());
}

void run_step(const Plan& plan, const Step& step, Frame& frame) {
  core::SmallVector<const Tensor*, 16> operands;
  operands.reserve(step.operands.size());
  for (const Operand operand : step.operands) operands.push_back(&value_of(plan, frame, operand));
  const ir::Inputs inputs(operands.data(), operands.size());
  const ir::Outputs results(&frame[step.first_result], step.results);
  const StepSpan span(step, inputs, results);
  switch (step.kind) {
    case NodeKind::Call: return run_fused(plan, step, frame, inputs, results);
    case NodeKind::Accumulate: return run_accumulation(step, inputs, results[0]);
    case NodeKind::LateRule: return run_late_rule(step, inputs, results);
    case NodeKind::Sum: results[0] = add_gradients(inputs[0], inputs[1]); return;
    default:
      const ir::Call call{*step.primitive, step.attributes, inputs, step.spare};
      return plan.execution == Execution::Kernels ? ops::evaluate(call, results) : ops::apply(call, results);
  }
}

}  // namespace

void execute(const Plan& plan, Frame& frame) {
  frame.resize(plan.slots + plan.results.size());
  for (const Operand slot : plan.unused_parameters) frame[slot] = Tensor();
  for (const Step& step : plan.steps) {
    run_step(plan, step, frame);
    for (const Operand slot : step.expired) frame[slot] = Tensor();
  }
  for (size_t i = 0; i < plan.results.size(); ++i)
    frame[plan.slots + i] = value_of(plan, frame, plan.results[i]);
  frame.erase(frame.begin(), frame.begin() + static_cast<ptrdiff_t>(plan.slots));
}

}  // namespace eagre::engine
