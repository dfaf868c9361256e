// The views of part of a tensor, in forms that other ops build on.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// `select` for a dimension and an index that are known to be in range. It reads no sizes.
Tensor select_unchecked(const Tensor& x, int64_t dim, int64_t index);

/// The adjoint of `unfold` along the last dimension: adds up `[..., frames, size]` at offsets `step` apart.
Tensor overlap_add(const Tensor& frames, int64_t step);

}  // namespace eagre::ops
