#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// Rearranges the last dimensions of `x` in one pass. Each has a 1-d tensor in `sources` that says, for each
/// position of the result, which position to copy.
Tensor read_grid(const Tensor& x, TensorList sources);

}  // namespace eagre::ops
