#include "eagre/nn/parametrization.hpp"

#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {
namespace {

// As many as PyTorch starts with, so that a layer that has never been trained has a fair estimate.
constexpr int64_t kFirstIterations = 15;

// The weight, as a parameter that the caller's layer does not share.
Parameter own_copy(std::string_view layer, const Tensor& weight) {
  if (!weight.defined()) fail(layer, "the layer has no weight");
  return Parameter(weight.detach().clone(), weight.requires_grad());
}

int64_t checked_dim(std::string_view layer, int64_t dim, const Tensor& weight) {
  if (dim < -weight.dim() || dim >= weight.dim())
    fail(layer, "a weight of shape ", weight.sizes(), " has no dim ", dim);
  return dim < 0 ? dim + weight.dim() : dim;
}

Tensor lengths_of(const Tensor& weight, std::optional<int64_t> dim) {
  if (!dim) return weight.norm();
  std::vector<int64_t> others;
  for (int64_t other = 0; other < weight.dim(); ++other) {
    if (other != *dim) others.push_back(other);
  }
  return others.empty() ? weight.abs() : weight.norm(2, others, /*keepdim=*/true);
}

}  // namespace

WeightNormState::WeightNormState(const Tensor& weight, WeightNormOptions options)
    : weight_v(own_copy("WeightNorm", weight)) {
  // To PyTorch, -1 too means the whole.
  if (options.dim.value_or(-1) != -1) dim_ = checked_dim("WeightNorm", *options.dim, weight);
  weight_g = Parameter(lengths_of(weight.detach(), dim_), weight.requires_grad());
}

Tensor WeightNormState::compute_weight(bool /*is_training*/) const {
  return weight_v * (weight_g / lengths_of(weight_v, dim_));
}

Members WeightNormState::weight_members() {
  return {{"parametrizations.weight.original0", weight_g}, {"parametrizations.weight.original1", weight_v}};
}

SpectralNormState::SpectralNormState(const Tensor& weight, SpectralNormOptions options)
    : weight_orig(own_copy("SpectralNorm", weight)), options_(options) {
  at_least(1, "SpectralNorm", "n_power_iterations", options.n_power_iterations);
  options_.dim = checked_dim("SpectralNorm", options.dim.value_or(0), weight);
  if (weight.dim() == 1) return;
  const Tensor matrix = as_matrix(weight.detach());
  weight_u = empty(matrix.size(0), weight.dtype());
  weight_v = randn(matrix.size(1), weight.dtype());
  refine(kFirstIterations);
}

Tensor SpectralNormState::as_matrix(const Tensor& weight) const {
  return weight.movedim(*options_.dim, 0).flatten(1);
}

void SpectralNormState::refine(int64_t iterations) const {
  const NoGradGuard no_grad;
  const Tensor matrix = as_matrix(weight_orig);
  for (int64_t i = 0; i < iterations; ++i) {
    weight_u.copy_(normalize(mv(matrix, weight_v), 2, 0, options_.eps));
    weight_v.copy_(normalize(mv(matrix.t(), weight_u), 2, 0, options_.eps));
  }
}

Tensor SpectralNormState::compute_weight(bool is_training) const {
  if (weight_orig.dim() == 1) return normalize(weight_orig, 2, 0, options_.eps);
  if (is_training) refine(options_.n_power_iterations);
  // A discriminator is called twice before backward, and the second call overwrites the vectors.
  return weight_orig / dot(weight_u.clone(), mv(as_matrix(weight_orig), weight_v.clone()));
}

Members SpectralNormState::weight_members() {
  return {{"parametrizations.weight.original", weight_orig},
          {"parametrizations.weight.0._u", weight_u},
          {"parametrizations.weight.0._v", weight_v}};
}

}  // namespace eagre::nn
