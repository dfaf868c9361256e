// The gradient of softmax, for the rules of the fused ops that contain one.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// The gradient of the input, given the result `y` of `softmax`. `dim` counts from the front.
Tensor softmax_gradient(const Tensor& dy, const Tensor& y, int64_t dim);

/// The gradient with respect to `y` of `softmax_gradient(dy, y, dim)`, whose own gradient is `d`.
Tensor softmax_second_gradient(const Tensor& d, const Tensor& dy, const Tensor& y, int64_t dim);

/// Refuses a dtype that is not floating-point.
void check_softmax_dtype(std::string_view op, Dtype dtype);

}  // namespace eagre::ops
