// Adds a gradient that is mostly zeros, such as a slice's, to a running sum, at the cost of its own elements.
#pragma once

#include "engine/plan/plan.hpp"

namespace eagre::engine {

/// Runs an `Accumulate` step, whose first input is the sum.
Tensor accumulate(const Step& step, ir::Inputs inputs, Execution execution);

}  // namespace eagre::engine
