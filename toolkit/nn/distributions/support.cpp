#include "toolkit/nn/distributions/support.hpp"

#include <algorithm>
#include <numeric>

namespace eagre::distributions {

double least_of(Dtype dtype) {
  return dtype == kFloat64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
}

double below_one(Dtype dtype) { return 1 - (dtype == kFloat64 ? 0x1p-53 : 0x1p-24); }

std::vector<int64_t> joined(IntArrayRef first, IntArrayRef second) {
  std::vector<int64_t> sizes = first.vec();
  sizes.insert(sizes.end(), second.begin(), second.end());
  return sizes;
}

IntArrayRef all_but_last(IntArrayRef sizes, size_t count) { return sizes.slice(0, sizes.size() - count); }

std::vector<int64_t> common_shape(std::string_view distribution, IntArrayRef first, IntArrayRef second) {
  if (first.size() < second.size()) return common_shape(distribution, second, first);
  std::vector<int64_t> sizes = first.vec();
  auto size = sizes.end() - std::ssize(second);
  for (const int64_t other : second) {
    if (*size == 1) *size = other;
    if (*size++ != other && other != 1)
      fail(distribution, "the shapes ", first, " and ", second, " do not broadcast");
  }
  return sizes;
}

Tensor sum_of_last(const Tensor& values, size_t count) {
  std::vector<int64_t> dims(count);
  std::iota(dims.begin(), dims.end(), -std::ssize(dims));
  return count == 0 ? values : values.sum(dims);
}

Tensor finite(std::string_view op, std::string_view expectation, const Tensor& values) {
  return within_domain(op, expectation, values, values.isfinite());
}

Tensor positive(std::string_view op, std::string_view expectation, const Tensor& values) {
  return within_domain(op, expectation, values, (values > 0) & values.isfinite());
}

Tensor a_number(std::string_view op, const Tensor& value) {
  return within_domain(op, "a number", value, ~value.isnan());
}

Tensor not_negative(std::string_view op, const Tensor& value) {
  return within_domain(op, "a value of at least 0", value, value >= 0);
}

Tensor a_share(std::string_view op, const Tensor& value) {
  return within_domain(op, "a value from 0 to 1", value, (value >= 0) & (value <= 1));
}

void require_event(const Distribution& distribution, const Tensor& value) {
  const IntArrayRef event = distribution.event_shape(), sizes = value.sizes();
  if (sizes.size() < event.size() || sizes.slice(sizes.size() - event.size()) != event)
    fail(distribution.name(), "expected a value whose shape ends in ", event, ", got ", sizes);
}

// Under `vmap`, `exponential_` could not write each sample's own draws to a shared tensor.
Tensor exponential_times(IntArrayRef sizes, Dtype dtype) {
  return (-(-rand(sizes, kFloat64)).log1p()).to(dtype);
}

// A draw of concentration `a` is one of `a + 1` times a uniform number to the power of `1 / a`.
Tensor log_of_gamma_draws(const Tensor& concentration) {
  const Tensor is_small = concentration < 1;
  const Tensor times = exponential_times(concentration.sizes(), concentration.dtype());
  return standard_gamma(concentration + is_small).log() - where(is_small, times / concentration, 0);
}

Tensor half_log_det(const Tensor& factor) { return factor.diagonal(0, -2, -1).log().sum(-1); }

Tensor squared_mahalanobis(const Tensor& factor, const Tensor& vectors) {
  // The vectors that share a factor are the columns of one system, so that it is not repeated for each.
  const int64_t shared_dims = std::max<int64_t>(vectors.dim() + 1 - factor.dim(), 0);
  if (shared_dims == 0)
    return linalg_solve_triangular(factor, vectors.unsqueeze(-1), /*upper=*/false).square().sum({-2, -1});
  const Tensor columns = vectors.flatten(0, shared_dims - 1).movedim(0, -1);
  const Tensor lengths = linalg_solve_triangular(factor, columns, /*upper=*/false).square().sum(-2);
  return lengths.movedim(-1, 0).unflatten(0, vectors.sizes().slice(0, shared_dims));
}

}  // namespace eagre::distributions
