// Discrete Fourier transforms along one dimension.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// The library counts in `int`, and multiplies a length by up to 16 for a large prime.
inline constexpr int64_t kLongestTransform = int64_t{1} << 26U;

struct Transform {
  int64_t dim;
  /// That of the signal, which is at least one. A real one has `length / 2 + 1` bins.
  int64_t length;
  /// Whether the exponent is positive. A real input is transformed forward, and a real output inversely.
  bool is_inverse;
  double scale;
  /// For a real signal, a further factor on each bin that also stands for its conjugate.
  double paired_scale = 1;
  /// Optional and dense: a factor for each sample of a real signal, whether that is the input or the output.
  Tensor window;
};

/// At least one of the tensors is complex. They have any strides and one precision, and are not empty.
void fourier_transform(const Tensor& output, const Tensor& input, const Transform& transform);

}  // namespace eagre::kernels
