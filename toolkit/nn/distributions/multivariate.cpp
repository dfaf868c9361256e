#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {
namespace {

constexpr std::string_view kNormal = "MultivariateNormal";

const Tensor& given_spread(const Spread& spread, const Tensor& loc) {
  const auto& [covariance, precision, factor] = spread;
  if (covariance.defined() + precision.defined() + factor.defined() != 1)
    fail(kNormal, "expected one of covariance_matrix, precision_matrix and scale_tril");
  const Tensor& given = covariance.defined() ? covariance : precision.defined() ? precision : factor;
  if (loc.dim() < 1 || given.dim() < 2 || given.size(-1) != loc.size(-1) || given.size(-2) != loc.size(-1))
    fail(kNormal, "expected shapes [..., n] and [..., n, n], got ", loc.sizes(), " and ", given.sizes());
  if (!loc.is_floating_point() || given.dtype() != loc.dtype())
    fail(kNormal, "expected one floating-point dtype, got ", loc.dtype(), " and ", given.dtype());
  return given;
}

// The factorisation reads one triangle, and would pass over a slip in the other.
Tensor symmetric(const Tensor& matrix) {
  // Far above rounding, as a share of the most that an entry of a positive-definite matrix can be.
  constexpr double kSlack = 1e-3;
  const Tensor values = matrix.detach(), roots = values.diagonal(0, -2, -1).abs().sqrt();
  return within_domain(kNormal, "a symmetric matrix", matrix,
                       (values - values.mT()).abs() <= kSlack * roots.unsqueeze(-1) * roots.unsqueeze(-2));
}

Tensor inverse_of_lower(const Tensor& factor) {
  return linalg_solve_triangular(factor, eye(factor.size(-1), factor.dtype()), /*upper=*/false);
}

}  // namespace

MultivariateNormal::MultivariateNormal(const Tensor& loc, const Spread& spread) : Distribution(kNormal) {
  const Tensor& given = given_spread(spread, loc);
  set_shapes(common_shape(kNormal, all_but_last(loc.sizes()), all_but_last(given.sizes(), 2)), loc.size(-1));
  loc_ = finite(kNormal, "a finite loc", loc);
  if (spread.covariance_matrix.defined()) {
    scale_tril_ = linalg_cholesky(symmetric(given));
  } else if (spread.precision_matrix.defined()) {
    // Factored from its far corner, the precision is an upper triangle times its transpose.
    scale_tril_ = inverse_of_lower(linalg_cholesky(symmetric(given).flip({-2, -1})).flip({-2, -1}).mT());
  } else {
    const Tensor holds =
        given.isfinite() & (given.triu(1) == 0) & (given.diagonal(0, -2, -1) > 0).unsqueeze(-1);
    // The triangle keeps gradients, and so an optimiser, out of the other half.
    scale_tril_ =
        within_domain(kNormal, "a lower triangle with a positive diagonal as scale_tril", given, holds)
            .tril();
  }
}

Tensor MultivariateNormal::draw(IntArrayRef sample_shape) const {
  const Tensor noise = randn(shape_of(sample_shape), loc_.dtype());
  return loc_ + matmul(noise.unsqueeze(-2), scale_tril_.mT()).squeeze(-2);
}

Tensor MultivariateNormal::log_prob(const Tensor& value) const {
  require_event(*this, value);
  const Tensor offsets = a_number("MultivariateNormal::log_prob", value) - loc_;
  return -0.5 * squared_mahalanobis(scale_tril_, offsets) -
         (half_log_det(scale_tril_) + static_cast<double>(loc_.size(-1)) * kLogRootTwoPi);
}

Tensor MultivariateNormal::entropy() const {
  return (half_log_det(scale_tril_) + static_cast<double>(loc_.size(-1)) * (0.5 + kLogRootTwoPi))
      .expand(batch_shape());
}

Tensor MultivariateNormal::mean() const { return loc_.expand(shape_of({})); }
Tensor MultivariateNormal::variance() const { return scale_tril_.square().sum(-1).expand(shape_of({})); }
Tensor MultivariateNormal::covariance_matrix() const { return matmul(scale_tril_, scale_tril_.mT()); }

Tensor MultivariateNormal::precision_matrix() const {
  const Tensor whitening = inverse_of_lower(scale_tril_);
  return matmul(whitening.mT(), whitening);
}

Dirichlet::Dirichlet(const Tensor& concentration) : Distribution("Dirichlet") {
  if (concentration.dim() == 0 || concentration.size(-1) == 0)
    fail(name(), "expected a last dim of shares, got shape ", concentration.sizes());
  concentration_ =
      positive(name(), "a finite, positive concentration", TensorOrNumber(concentration).alone());
  set_shapes(all_but_last(concentration.sizes()), concentration.size(-1));
}

// A sample stays off 0, where the density is not finite and positive.
Tensor Dirichlet::draw(IntArrayRef sample_shape) const {
  const Tensor shares = log_of_gamma_draws(concentration_.expand(shape_of(sample_shape))).softmax(-1);
  return shares.clamp_min(least_of(shares.dtype()));
}

Tensor Dirichlet::log_prob(const Tensor& value) const {
  // Above what the rounding of float32 shares adds up to.
  constexpr double kSlack = 1e-5;
  require_event(*this, value);
  const Tensor holds = (value >= 0) & ((value.detach().sum(-1, /*keepdim=*/true) - 1).abs() < kSlack);
  const Tensor shares =
      within_domain("Dirichlet::log_prob", "shares of at least 0 that add up to 1", value, holds);
  return xlogy(concentration_ - 1, shares).sum(-1) - log_beta(concentration_);
}

Tensor Dirichlet::entropy() const {
  const Tensor mean_logs = digamma(concentration_) - digamma(concentration_.sum(-1, /*keepdim=*/true));
  return log_beta(concentration_) - ((concentration_ - 1) * mean_logs).sum(-1);
}

Tensor Dirichlet::mean() const { return concentration_ / concentration_.sum(-1, /*keepdim=*/true); }

Tensor Dirichlet::variance() const {
  const Tensor shares = mean();
  return shares * (1 - shares) / (concentration_.sum(-1, /*keepdim=*/true) + 1);
}

}  // namespace eagre::distributions
