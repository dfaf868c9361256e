// Dropout is a product with a random mask. The product's record saves the mask, so the gradient always uses
// that call's, and fuses with its neighbours.
#include <algorithm>
#include <cmath>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/random/sample.hpp"
#include "ops/spatial.hpp"

namespace eagre {
namespace {

Tensor drop(std::string_view op, const Tensor& input, const Tensor& mask_shape, double p, bool train) {
  ops::require_probability(op, p);
  if (!train || p == 0) return input;
  const double keep = 1 - p;
  return input * ops::sample(op, ops::Distribution::Bernoulli, mask_shape, input.dtype(), keep,
                             keep > 0 ? 1 / keep : 0);
}

// Dropped values become the limit of `selu`, and then all are scaled and shifted to their former moments.
Tensor drop_to_saturation(std::string_view op, const Tensor& input, const Tensor& mask_shape, double p,
                          bool train) {
  constexpr double kSaturation = -1.7580993408473766;
  if (!train || !(p > 0 && p < 1)) return drop(op, input, mask_shape, p, train);
  const double scale = 1 / std::sqrt((1 - p) * (1 + p * kSaturation * kSaturation));
  const Tensor kept = ops::sample(op, ops::Distribution::Bernoulli, mask_shape, input.dtype(), 1 - p, scale);
  return (input - kSaturation) * kept + scale * (1 - p) * kSaturation;
}

Tensor channel_mask_shape(std::string_view op, const Tensor& input) {
  if (input.dim() < 2) fail(op, "expected an input of shape [batch, channels, ...], got ", input.sizes());
  core::Shape sizes(input.sizes());
  std::fill(sizes.begin() + 2, sizes.end(), 1);
  return core::ints(sizes);
}

Tensor drop_channels(std::string_view op, const Tensor& input, double p, bool train) {
  return drop(op, input, channel_mask_shape(op, input), p, train);
}

}  // namespace

Tensor dropout(const Tensor& input, double p, bool train) { return drop("dropout", input, input, p, train); }
Tensor feature_dropout(const Tensor& input, double p, bool train) {
  return drop_channels("feature_dropout", input, p, train);
}
Tensor dropout1d(const Tensor& input, double p, bool train) {
  return ops::batched_like(drop_channels("dropout1d", ops::with_batch("dropout1d", input, 1), p, train),
                           input);
}
Tensor dropout2d(const Tensor& input, double p, bool train) {
  return drop_channels("dropout2d", input, p, train);
}
Tensor dropout3d(const Tensor& input, double p, bool train) {
  return ops::batched_like(drop_channels("dropout3d", ops::with_batch("dropout3d", input, 3), p, train),
                           input);
}

Tensor alpha_dropout(const Tensor& input, double p, bool train) {
  return drop_to_saturation("alpha_dropout", input, input, p, train);
}
Tensor feature_alpha_dropout(const Tensor& input, double p, bool train) {
  constexpr std::string_view kOp = "feature_alpha_dropout";
  return drop_to_saturation(kOp, input, channel_mask_shape(kOp, input), p, train);
}

}  // namespace eagre
