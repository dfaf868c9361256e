#include "engine/backward/sums.hpp"

#include "core/span.hpp"

namespace eagre::engine {
namespace {

core::Span within(core::Scope* cell) {
  return core::Span([cell](core::Activity& activity) {
    activity.kind = core::Activity::Kind::Context;
    activity.cell = cell;
  });
}

}  // namespace

void Sums::run(const Plan& plan, const Wiring& wiring, Frame& frame) {
  for (size_t i = 0; i < wiring.seeds.size(); ++i) frame[i] = std::move(sums_[wiring.seeds[i]]);
  execute(plan, frame);
  for (size_t i = 0; i < wiring.externals.size(); ++i) {
    if (!wiring.externals[i].is_late) sums_[wiring.externals[i].target] = std::move(frame[i]);
  }
}

void Sums::add(uint32_t target, Tensor term) {
  sums_[target] = add_gradients(std::move(sums_[target]), std::move(term));
}

void Sums::stack(const Link& link, Tensor* factors) {
  if (!factors[0].defined()) return;
  Stack& stack = stacks_[schedule_.targets[link.target].stack];
  const core::Span span = within(stack.cell = link.last_op->scope());
  const size_t left = link.is_transposed ? 1 : 0;
  stack.rows.add(std::move(factors[left]), std::move(factors[1 - left]));
}

void Sums::finish_stack(uint32_t target) {
  if (schedule_.targets[target].stack == kNone) return;
  Stack& stack = stacks_[schedule_.targets[target].stack];
  const core::Span span = within(stack.cell);
  sums_[target] = add_gradients(std::move(stack.rows).finish(), std::move(sums_[target]));
}

}  // namespace eagre::engine
