// Normalisation by mean and variance, forward and backward.
#pragma once

#include <algorithm>
#include <cmath>

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// A tensor seen as [sets, samples, groups, width, inner]. There are statistics for each set and group, and a
/// weight and a bias for each of the `groups * width` channels.
struct NormShape {
  int64_t sets;
  int64_t samples;
  int64_t groups;
  int64_t width;
  int64_t inner;

  int64_t channels() const { return groups * width; }
  /// How many elements share their statistics.
  int64_t population() const { return samples * width * inner; }
};

/// What both passes use. The weight is optional, and all but `x` are row-major. Nothing is empty.
/// `x`, the result and their gradients may be bfloat16, and all else is then float32.
struct Norm {
  NormShape shape;
  /// Without it the mean is taken to be zero, which makes the variance a mean square.
  bool subtracts_mean;
  double epsilon;
  Tensor x;
  Tensor weight;
  /// Written by the forward pass. The variance is the biased one.
  Tensor mean;
  Tensor variance;

  double inverse_deviation(double of_variance) const { return 1 / std::sqrt(of_variance + epsilon); }
};

/// `dx` may be the very memory of `dy`. Both are laid out as `x` is.
struct NormGradients {
  Tensor dy;
  Tensor dx;
  Tensor weight;
  Tensor bias;
};

/// For a row-major or channels-last `x` whose dimension 1 holds the channels.
void channel_norm(const Tensor& y, const Norm& norm, const Tensor& bias);
void channel_norm_gradient(const NormGradients& gradients, const Norm& norm);

/// For a row-major `x` seen as [sets, width].
void row_norm(const Tensor& y, const Norm& norm, const Tensor& bias);
void row_norm_gradient(const NormGradients& gradients, const Norm& norm);

/// The sums of some terms, and of their products with the deviations of `x` from a centre.
struct NormSums {
  double plain = 0;
  double weighted = 0;

  void operator+=(const NormSums& more) {
    plain += more.plain;
    weighted += more.weighted;
  }
};

/// Statistics from one pass that sums the deviations from `centre` and their squares.
struct Moments {
  Moments(NormSums sums, double inverse_count, double centre)
      : offset(sums.plain * inverse_count),
        mean(centre + offset),
        variance(std::max(sums.weighted * inverse_count - offset * offset, 0.0)) {}

  /// Whether the variance lost at most three bits to cancellation. If not, sum again about `mean`.
  bool is_accurate() const { return offset * offset <= 7 * variance && std::isfinite(variance); }

  double offset;
  double mean;
  double variance;
};

}  // namespace eagre::kernels
