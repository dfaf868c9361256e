// Sums whose order of additions depends on the sizes alone: not on threads, and not on whether they are
// fused.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// Columns are summed down blocks of this many rows, and the blocks' sums likewise, so that error grows
/// slowly.
inline constexpr int64_t kSumBlockRows = 64;
/// Fewer columns than this fill no vector, so several rows are summed side by side first.
inline constexpr int64_t kNarrowestColumnSum = 8;

/// Divides the dense floating-point `sums` by `divisor`, and then perhaps takes their roots. Returns whether
/// all results are finite, and at least `least` in magnitude.
bool finish_sums(const Tensor& sums, double divisor, bool takes_root, double least);

/// Adds `count` values, which lie at `position` of a row-major matrix, to the [blocks, columns] sums of its
/// blocks.
void add_to_block_sums(const Tensor& sums, const void* values, int64_t position, int64_t count);

}  // namespace eagre::kernels
