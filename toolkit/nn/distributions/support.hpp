// What the distributions share: checks of their domains, and arithmetic on shapes.
#pragma once

#include <limits>

#include "core/failure.hpp"
#include "eagre/distributions.hpp"
#include "eagre/ops.hpp"
#include "ops/domain.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::distributions {

using ops::within_domain;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kLogRootTwoPi = 0.91893853320467274178;

/// The least normal number of a dtype, and its greatest number below one.
double least_of(Dtype dtype);
double below_one(Dtype dtype);

std::vector<int64_t> joined(IntArrayRef first, IntArrayRef second);
IntArrayRef all_but_last(IntArrayRef sizes, size_t count = 1);
std::vector<int64_t> common_shape(std::string_view distribution, IntArrayRef first, IntArrayRef second);
Tensor sum_of_last(const Tensor& values, size_t count);

/// These are `within_domain`, so use their results. The `expectation` is a literal.
[[nodiscard]] Tensor finite(std::string_view op, std::string_view expectation, const Tensor& values);
[[nodiscard]] Tensor positive(std::string_view op, std::string_view expectation, const Tensor& values);
[[nodiscard]] Tensor a_number(std::string_view op, const Tensor& value);
[[nodiscard]] Tensor not_negative(std::string_view op, const Tensor& value);
[[nodiscard]] Tensor a_share(std::string_view op, const Tensor& value);

/// Refuses a value whose last dims are not an event of `distribution`.
void require_event(const Distribution& distribution, const Tensor& value);

/// A sample with gradients if the distribution has them.
inline Tensor any_sample(const Distribution& distribution, IntArrayRef sample_shape) {
  return distribution.has_rsample() ? distribution.rsample(sample_shape) : distribution.sample(sample_shape);
}

/// Exponential draws of rate one.
Tensor exponential_times(IntArrayRef sizes, Dtype dtype);

/// The logarithms of `standard_gamma`, which stay apart where a small concentration makes the draws
/// underflow.
Tensor log_of_gamma_draws(const Tensor& concentration);

/// Unlike the whole width, it cannot overflow.
inline Tensor half_width(const Uniform& uniform) { return uniform.high() / 2 - uniform.low() / 2; }

/// The logarithm of the beta function, of two arguments or of those along the last dim.
inline Tensor log_beta(const Tensor& a, const Tensor& b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }
inline Tensor log_beta(const Tensor& arguments) {
  return lgamma(arguments).sum(-1) - lgamma(arguments.sum(-1));
}

/// Of a Cholesky factor: half the logarithm of the determinant of its matrix, and the squared lengths of
/// `vectors` in that matrix's metric.
Tensor half_log_det(const Tensor& factor);
Tensor squared_mahalanobis(const Tensor& factor, const Tensor& vectors);

}  // namespace eagre::distributions
#pragma GCC visibility pop
