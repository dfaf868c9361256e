#pragma once

#include "ops/layout.hpp"

namespace testing {

/// A row-major copy of `images` whose elements lie channels-last, as a convolution's do.
inline eagre::Tensor concealed(const eagre::Tensor& images) {
  eagre::Tensor copy = eagre::core::placeholder_like(images);
  eagre::ops::allocate_channels_last(copy);
  eagre::kernels::copy_unrevealed(copy, images);
  eagre::kernels::conceal(copy, eagre::core::contiguous_strides(images.sizes()));
  return copy;
}

/// Whether a kernel would be given channels-last memory.
inline bool lies_channels_last(const eagre::Tensor& images) {
  const eagre::Tensor* item = &images;
  return eagre::ops::is_channels_last(eagre::kernels::Loan({&item, 1})[0]);
}

}  // namespace testing
