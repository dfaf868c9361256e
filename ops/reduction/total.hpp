// Sums of floats and of their squares that are right wherever the result can be represented.
#pragma once

#include "core/shape.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ops {

enum class Total : uint8_t {
  Sum,           ///< `sum(x)`, which ignores the divisor.
  Mean,          ///< `sum(x) / divisor`.
  MeanSquare,    ///< `sum(x * x) / divisor`.
  RootOfSquares  ///< `sqrt(sum(x * x) / divisor)`, with a gradient of zero where that is zero.
};

/// Reduces a float32 or float64 `x` over `dims`. The sum and the mean take bfloat16 too, and give float32.
Tensor total(Total kind, const Tensor& x, core::DimSet dims, bool keepdim, double divisor = 1);

}  // namespace eagre::ops
