// The last step of every factory.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// Makes a new tensor require a gradient if `options` ask for that.
inline Tensor with_options(Tensor tensor, TensorOptions options) {
  if (options.requires_grad()) tensor.requires_grad_();
  return tensor;
}

}  // namespace eagre::ops
