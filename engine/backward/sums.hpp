// The gradients that a backward pass is adding up, and the runs of plans that add to them.
#pragma once

#include "engine/backward/segment.hpp"
#include "engine/record/gradient_sum.hpp"
#include "grad/row_stack.hpp"

namespace eagre::engine {

/// Threads may work on different targets at once.
class Sums {
 public:
  explicit Sums(const Schedule& schedule)
      : schedule_(schedule), sums_(schedule.targets.size()), stacks_(schedule.stacks) {}

  Tensor& operator[](uint32_t target) { return sums_[target]; }
  autodiff::RowStack& stack_of(uint32_t target) { return stacks_[schedule_.targets[target].stack].rows; }

  /// Runs `plan` on a `frame` that lacks only its seeds. The late and the stacked terms stay there.
  void run(const Plan& plan, const Wiring& wiring, Frame& frame);
  void add(uint32_t target, Tensor term);
  /// Takes the two factors that a plan has left at `factors`.
  void stack(const Link& link, Tensor* factors);
  /// Adds the product of what has been stacked for `target`, if anything.
  void finish_stack(uint32_t target);

 private:
  struct Stack {
    autodiff::RowStack rows;
    core::Scope* cell = nullptr;  // Of its latest term. Profiles charge the product to it.
  };

  const Schedule& schedule_;
  core::SmallVector<Tensor, 128> sums_;
  std::vector<Stack> stacks_;
};

}  // namespace eagre::engine
