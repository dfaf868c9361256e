// Powers that norms and losses are made of.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// `sqrt`, with a gradient of zero at zero, as norms and standard deviations have.
Tensor norm_root(const Tensor& x);

/// `square(a - b)` in one pass.
Tensor squared_difference(const Tensor& a, const Tensor& b);

}  // namespace eagre::ops
