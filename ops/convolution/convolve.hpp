// The primitives behind every convolution.
#pragma once

#include <string_view>

#include "core/shape.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ops {

struct ConvolutionOptions {
  bool transposed;
  int64_t groups;
  /// One value for each spatial dimension.
  core::Shape stride;
  /// In front. What lies behind follows from the sizes of the result.
  core::Shape padding;
  core::Shape dilation;
};

/// `input` has a batch dimension, and the shapes have been checked. `bias` is optional.
Tensor convolve(std::string_view op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                IntArrayRef result_sizes, const ConvolutionOptions& options);

}  // namespace eagre::ops
