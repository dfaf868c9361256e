// Dropout is a product with a random mask. The product's record saves the mask, so the gradient always uses
// that call's, and fuses with its neighbours.
#include <algorithm>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/random/sample.hpp"

namespace eagre {
namespace {

Tensor drop(std::string_view op, const Tensor& input, const Tensor& mask_shape, double p, bool train) {
  ops::require_probability(op, p);
  if (!train || p == 0) return input;
  const double keep = 1 - p;
  return input * ops::sample(op, ops::Distribution::Bernoulli, mask_shape, input.dtype(), keep,
                             keep > 0 ? 1 / keep : 0);
}

Tensor drop_channels(std::string_view op, const Tensor& input, double p, bool train) {
  if (input.dim() < 2) fail(op, "expected an input of shape [batch, channels, ...], got ", input.sizes());
  core::Shape sizes(input.sizes());
  std::fill(sizes.begin() + 2, sizes.end(), 1);
  return drop(op, input, core::ints(sizes), p, train);
}

}  // namespace

Tensor dropout(const Tensor& input, double p, bool train) { return drop("dropout", input, input, p, train); }
Tensor feature_dropout(const Tensor& input, double p, bool train) {
  return drop_channels("feature_dropout", input, p, train);
}
Tensor dropout2d(const Tensor& input, double p, bool train) {
  return drop_channels("dropout2d", input, p, train);
}

}  // namespace eagre
