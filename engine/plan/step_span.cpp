#include "engine/plan/step_span.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "core/failure.hpp"
#include "eagre/profiler.hpp"
#include "engine/plan/fused_loop.hpp"

namespace eagre::engine {
namespace {

// More would make names too long for a table.
constexpr size_t kMostNamedOps = 4;

std::string name_of(const FusedLoop& loop) {
  const std::vector<Step>& steps = loop.unfused().steps;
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

// Nothing can catch an exception this early, so a path that cannot be written costs only the trace.
std::unique_ptr<ProfileGuard> profile_from_environment() {
  const char* setting = std::getenv("EAGRE_PROFILE");
  std::string path = setting == nullptr ? "" : setting;
  if (path.empty() || path == "0") return nullptr;
  if (const size_t mark = path.find("%p"); mark != std::string::npos)
    path.replace(mark, 2, core::text(getpid()));
  try {
    return std::make_unique<ProfileGuard>(path == "1" ? "" : path);
  } catch (const Error& error) {
    std::fprintf(stderr, "EAGRE_PROFILE: %s\n", error.what());
    return std::make_unique<ProfileGuard>();
  }
}

// It is here because a program that links statically takes this file, whether or not it names a profiler.
const std::unique_ptr<ProfileGuard> whole_program = profile_from_environment();

}  // namespace

void describe_pass(core::Activity& activity) {
  activity.kind = core::Activity::Kind::Context;
  activity.cell = nullptr;
  activity.pass = core::Ref<core::Scope>::adopt(new core::Scope(nullptr, "Gradients", "", 0));
}

void describe_run(const Segment& segment, core::Activity& activity) {
  activity.kind = core::Activity::Kind::Context;
  for (const Visit& visit : segment.visits()) activity.origins.push_back(visit.record->scope());
  activity.cell = activity.origins.front();
}

void describe_compilation(const Segment& segment, core::Activity& activity) {
  activity.name = "(compile)";
  activity.cell = segment.visits().front().record->scope();
}

void describe_step(const Step& step, ir::Inputs inputs, core::Activity& activity) {
  take_cell_of(step.origin, activity);
  switch (step.kind) {
    case ir::NodeKind::Call:
      activity.name = name_of(*step.loop);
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
