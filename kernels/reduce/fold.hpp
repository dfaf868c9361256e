// Associative reductions. Their order depends on the sizes alone, and is a tree, so that rounding errors grow
// slowly. Each takes its dense input as [outer, length, inner] in memory, and reduces the middle into a dense
// output.
#pragma once

#include "kernels/loop/bound_kernel.hpp"

namespace eagre::kernels {

/// Sums and products take float32, float64 and int64, and sums of squares only the floats. The extremes take
/// every dtype that can be computed with, and NaN wins. A product that underflows on the way is zero or NaN.
/// Plain sums take bfloat16 too, into float32.
enum class Fold : uint8_t { Sum, SumOfSquares, Product, Largest, Smallest };

void fold_middle(Fold fold, const Tensor& output, const Tensor& input, int64_t outer, int64_t length,
                 int64_t inner);

/// That for operands of `dtype`: the input, then the output.
BoundKernel bind_fold(Fold fold, Dtype dtype, int64_t outer, int64_t length, int64_t inner);

/// Finds where each of `values` first occurs along the middle. Each does occur, and NaN matches NaN.
void locate_in_middle(const Tensor& indices, const Tensor& values, const Tensor& input, int64_t outer,
                      int64_t length, int64_t inner);

}  // namespace eagre::kernels
