// What reductions over a set of dimensions share: their shape, and the way from any layout to a simple
// kernel.
#pragma once

#include "core/function_ref.hpp"
#include "core/shape.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ops {

/// `sizes` with the `reduced` dimensions set to 1, and the `dropped` ones among them removed.
core::Shape reduced_sizes(IntArrayRef sizes, core::DimSet reduced, core::DimSet dropped);

/// Reduces the dense `input`, taken as [outer, length, inner] in memory, over its middle into the dense
/// `output`.
using MiddleKernel = core::FunctionRef<void(const Tensor& output, const Tensor& input, int64_t outer,
                                            int64_t length, int64_t inner)>;

/// Gives the placeholder `result` row-major memory and reduces `input`, which is not empty, into it. The
/// reduction must be associative, since dimensions that are apart in memory are reduced in turn.
void reduce(const Tensor& result, const Tensor& input, core::DimSet dims, MiddleKernel kernel);

}  // namespace eagre::ops
