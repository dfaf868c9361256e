#pragma once

#include "eagre/tensor.hpp"
#include "kernels/loop/lanes.hpp"

namespace eagre::kernels {

/// A run of consecutive ranks in a stable sort. NaN is larger than every number, and the two zeros are equal.
struct Ranks {
  int64_t first, count;
  bool descending;
};

/// For each lane of the row-major `input`, writes the positions of the elements with those ranks to a lane of
/// the row-major, int64 `positions`.
void sort_positions(const Tensor& positions, const Tensor& input, Lanes lanes, Ranks ranks);

/// Likewise writes one position for each lane: the last of the smallest among its most frequent values. A NaN
/// equals nothing. The lanes are not empty.
void mode_positions(const Tensor& positions, const Tensor& input, Lanes lanes);

}  // namespace eagre::kernels
