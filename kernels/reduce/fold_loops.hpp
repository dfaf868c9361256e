// The inner loops of `fold.hpp`, for each dtype and instruction set.
#pragma once

#include "kernels/reduce/fold.hpp"

namespace eagre::kernels {

struct FoldLoops {
  /// Folds each of `count` adjacent runs of `length` elements.
  void (*runs)(void* results, const void* values, int64_t count, int64_t length);
  /// Folds each column from the first row to the last. Rows are `stride` elements apart.
  void (*columns)(void* results, const void* values, int64_t rows, int64_t stride, int64_t columns);
  /// As `runs`, on pairs such as complex numbers, with a pair for each result. Only sums of floats have it.
  void (*runs_of_pairs)(void* results, const void* values, int64_t count, int64_t length) = nullptr;
};

FoldLoops fold_loops(Fold fold, Dtype dtype);

/// Finds the first of the `rows` at which each column holds its entry of `wanted`.
using LocateLoop = void (*)(int64_t* found, const void* wanted, const void* values, int64_t rows,
                            int64_t stride, int64_t columns);

LocateLoop locate_loop(Dtype dtype);

}  // namespace eagre::kernels
