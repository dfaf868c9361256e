#include "engine/backward/sums.hpp"

namespace eagre::engine {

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
  const size_t left = link.is_transposed ? 1 : 0;
  if (factors[0].defined()) stack_of(link.target).add(std::move(factors[left]), std::move(factors[1 - left]));
}

void Sums::finish_stack(uint32_t target) {
  if (schedule_.targets[target].stack != kNone)
    sums_[target] = add_gradients(std::move(stack_of(target)).finish(), std::move(sums_[target]));
}

}  // namespace eagre::engine
