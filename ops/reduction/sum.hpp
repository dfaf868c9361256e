// Sums in the forms that gradient rules use, which read no sizes.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::ops {

/// Attributes: the set of dimensions that are summed, and the set of those that are removed from the shape.
const ir::Primitive& sum_primitive();

/// Sums over `dims`. Those in `dropped` are removed, and the others stay with size 1.
Tensor sum_dims(const Tensor& x, core::DimSet dims, core::DimSet dropped);

/// As `sum_dims`, without rounding the sums of 16-bit floats, which are float32.
Tensor wide_sums(const Tensor& x, core::DimSet dims, core::DimSet dropped);

/// The gradient of an input of `rank` dimensions that was broadcast along `dims` of the result.
Tensor unbroadcast(const Tensor& gradient, core::DimSet dims, int64_t rank);

}  // namespace eagre::ops
