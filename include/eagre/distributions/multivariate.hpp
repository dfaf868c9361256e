// Distributions of vectors. Both have `rsample`.
#pragma once

#include "eagre/distributions/distribution.hpp"

namespace eagre::distributions {

/// The spread of a `MultivariateNormal`, of which exactly one form is given. `scale_tril`, the lower Cholesky
/// factor of the covariance, is the fastest.
struct Spread {
  Tensor covariance_matrix;
  Tensor precision_matrix;
  Tensor scale_tril;
};

/// The normal distribution of vectors: `MultivariateNormal(loc, {.covariance_matrix = sigma})`.
class MultivariateNormal : public Distribution {
 public:
  MultivariateNormal(const Tensor& loc, const Spread& spread);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor loc() const { return mean(); }
  /// These three have the batch dims that the spread was given with.
  const Tensor& scale_tril() const { return scale_tril_; }
  Tensor covariance_matrix() const;
  Tensor precision_matrix() const;

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor loc_, scale_tril_;
};

/// Shares that add up to one along the last dim, in proportion to `concentration` on average.
class Dirichlet : public Distribution {
 public:
  explicit Dirichlet(const Tensor& concentration);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  const Tensor& concentration() const { return concentration_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor concentration_;
};

}  // namespace eagre::distributions
