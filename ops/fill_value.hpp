// The number that a tensor is filled with.
#pragma once

#include <string_view>

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// Whether `dtype`, which is not floating-point, has `value` among its own.
bool holds_integer(Dtype dtype, int64_t value);

/// `value` as a 0-d tensor. Refuses a number that `dtype` cannot hold even approximately.
Tensor checked_constant(std::string_view op, Scalar value, Dtype dtype);
/// As `checked_constant`, except that floats may round to an infinity, as -1e9 does in float16.
Tensor rounded_constant(std::string_view op, Scalar value, Dtype dtype);

}  // namespace eagre::ops
