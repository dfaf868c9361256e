// Padding in the form that gradient rules use, which reads no sizes.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// Moves the elements `steps` places towards the end of `dim`, or towards its start if that is negative. The
/// places left empty hold `fill`.
Tensor shift(const Tensor& x, int64_t dim, int64_t steps, Scalar fill);

}  // namespace eagre::ops
