// Weighted sums of a few positions along the lanes of dense tensors, which is how images are resized.
#pragma once

#include "eagre/tensor.hpp"
#include "kernels/loop/lanes.hpp"

namespace eagre::kernels {

/// For each position of a blended lane, a row of `sources` (int64) and the matching row of `weights`.
struct Taps {
  const Tensor& sources;
  const Tensor& weights;
};

/// `blended[i] = sum of weights[i][k] * original[sources[i][k]]`. `lanes` describes `original`.
void blend(const Tensor& blended, const Tensor& original, Lanes lanes, Taps taps);

/// The transpose of `blend`, which fills `original`.
void unblend(const Tensor& original, const Tensor& blended, Lanes lanes, Taps taps);

}  // namespace eagre::kernels
