#include "engine/plan/step_span.hpp"

#include "core/failure.hpp"

namespace eagre::engine {
namespace {

// More would make names too long for a table.
constexpr size_t kMostNamedOps = 4;

std::string name_of_loop(const std::vector<Step>& steps) {
  std::string ops;
  for (size_t i = 0; i < std::min(steps.size(), kMostNamedOps); ++i)
    ops += core::text(i == 0 ? "" : ", ", steps[i].primitive->name());
  if (steps.size() > kMostNamedOps) ops += core::text(", +", steps.size() - kMostNamedOps);
  return "fused(" + ops + ")";
}

void take_cell_of(int32_t origin, core::Activity& activity) {
  const core::Activity* run = activity.parent;
  while (run != nullptr && run->kind == core::Activity::Kind::Context && run->origins.empty())
    run = run->parent;
  if (run != nullptr && origin >= 0 && origin < std::ssize(run->origins))
    activity.cell = run->origins[origin];
}

}  // namespace

void describe_step(const Step& step, ir::Inputs inputs, core::Activity& activity) {
  take_cell_of(step.origin, activity);
  switch (step.kind) {
    case ir::NodeKind::Call:
      activity.name = name_of_loop(step.unfused->steps);
      activity.bytes = ops::bytes_touched(inputs);
      return;
    case ir::NodeKind::Accumulate:
      return ops::describe_call({*step.primitive, step.attributes, inputs.from(1)}, {nullptr, 0}, activity);
    case ir::NodeKind::LateRule: activity.name = core::text("rule_of(", step.primitive->name(), ")"); return;
    // The others call ops, which report themselves.
    default: activity.kind = core::Activity::Kind::Context;
  }
}

}  // namespace eagre::engine
