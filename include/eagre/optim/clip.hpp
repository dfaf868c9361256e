// Limits on the size of gradients, applied between `backward()` and `step()`.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::optim {

/// Scales the gradients so that their norm, taken as one vector, is at most `max_norm`. Returns the norm from
/// before. With `error_if_nonfinite`, a NaN or infinite norm throws and leaves the gradients alone.
Tensor clip_grad_norm_(TensorList parameters, double max_norm, double norm_type = 2,
                       bool error_if_nonfinite = false);

/// Limits each element of each gradient to `[-clip_value, clip_value]`.
void clip_grad_value_(TensorList parameters, double clip_value);

}  // namespace eagre::optim

namespace eagre::nn::utils {

/// PyTorch's names for them.
using optim::clip_grad_norm_;   // NOLINT(misc-unused-using-decls)
using optim::clip_grad_value_;  // NOLINT(misc-unused-using-decls)

}  // namespace eagre::nn::utils
