// Whole tensors between float32 and the 16-bit floats, for kernels. Nothing is recorded.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// Writes `source` to the dense `destination`. One of them is float32, and the other a half.
void convert(const Tensor& destination, const Tensor& source);

/// Uninitialised dense memory in the order of `model`.
Tensor memory_like(const Tensor& model, Dtype dtype);

/// An optional half tensor in float32, in the same order.
Tensor wide_copy(const Tensor& source);

/// An optional weight in the half `dtype`, in the same order. A float32 one is converted once for as long as
/// its elements stay the same, so the result must not be written.
Tensor rounded_weight(const Tensor& weight, Dtype dtype);

}  // namespace eagre::kernels
