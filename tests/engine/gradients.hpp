// What the tests of the engine share.
#pragma once

#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace testing {

/// A float64 leaf that requires a gradient.
inline eagre::Tensor leaf(const Numbers& values) { return eagre::tensor(values).requires_grad_(); }

/// The elements of `grad()`, which is then cleared. Empty if there was none.
inline Numbers take_grad(const eagre::Tensor& tensor) {
  const eagre::Tensor gradient = std::exchange(tensor.mutable_grad(), {});
  return gradient.defined() ? numbers(gradient) : Numbers();
}

/// Sets the plan mode for the rest of the enclosing block.
class Plans {
 public:
  explicit Plans(eagre::PlanMode mode) { eagre::set_plan_mode(mode); }
  Plans(const Plans&) = delete;
  Plans& operator=(const Plans&) = delete;
  ~Plans() { eagre::set_plan_mode(previous_); }

 private:
  eagre::PlanMode previous_ = eagre::get_plan_mode();
};

}  // namespace testing

/// Runs the rest of a test case once without segment plans and once with them.
#define WITH_AND_WITHOUT_PLANS() \
  const testing::Plans plans(GENERATE(eagre::PlanMode::Never, eagre::PlanMode::Always))
