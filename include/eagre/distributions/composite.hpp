// Distributions that are put together from a batch of others.
#pragma once

#include "eagre/distributions/discrete.hpp"

namespace eagre::distributions {

/// Takes the last batch dims of another distribution for one event, over which `log_prob` and `entropy` sum.
class Independent : public Distribution {
 public:
  Independent(AnyDistribution base, int64_t reinterpreted_batch_ndims);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor stddev() const override;
  bool has_rsample() const override { return base_->has_rsample(); }
  const Distribution& base_dist() const { return *base_; }
  int64_t reinterpreted_batch_ndims() const { return dims_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  AnyDistribution base_;
  int64_t dims_;
};

/// A mixture of the distributions along the last batch dim of `components`, among which `mixture` chooses.
class MixtureSameFamily : public Distribution {
 public:
  MixtureSameFamily(Categorical mixture, AnyDistribution components);

  Tensor log_prob(const Tensor& value) const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor cdf(const Tensor& value) const override;
  bool has_rsample() const override { return false; }
  const Categorical& mixture_distribution() const { return mixture_; }
  const Distribution& component_distribution() const { return *components_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;
  Tensor average(const Tensor& of_components) const;

  Categorical mixture_;
  AnyDistribution components_;
};

}  // namespace eagre::distributions
