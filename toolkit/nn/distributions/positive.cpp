// The distributions of positive numbers and of shares.
#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {

Exponential::Exponential(const TensorOrNumber& rate)
    : Distribution("Exponential"), rate_(positive(name(), "a finite, positive rate", rate.alone())) {
  set_shapes(rate_.sizes());
}

Tensor Exponential::draw(IntArrayRef sample_shape) const {
  return exponential_times(shape_of(sample_shape), rate_.dtype()) / rate_;
}

Tensor Exponential::log_prob(const Tensor& value) const {
  return rate_.log() - rate_ * not_negative("Exponential::log_prob", value);
}

Tensor Exponential::entropy() const { return 1 - rate_.log(); }
Tensor Exponential::mean() const { return rate_.reciprocal(); }
Tensor Exponential::variance() const { return mean().square(); }
Tensor Exponential::cdf(const Tensor& value) const {
  return -(-rate_ * not_negative("Exponential::cdf", value)).expm1();
}
Tensor Exponential::icdf(const Tensor& chance) const { return -(-chance).log1p() / rate_; }

Gamma::Gamma(const TensorOrNumber& concentration, const TensorOrNumber& rate) : Distribution("Gamma") {
  const std::vector<Tensor> both =
      broadcast_tensors({concentration.beside(rate), rate.beside(concentration)});
  concentration_ = positive(name(), "a finite, positive concentration", both[0]);
  rate_ = positive(name(), "a finite, positive rate", both[1]);
  set_shapes(rate_.sizes());
}

Tensor Gamma::draw(IntArrayRef sample_shape) const {
  return (standard_gamma(concentration_.expand(shape_of(sample_shape))) / rate_)
      .clamp_min(least_of(rate_.dtype()));
}

Tensor Gamma::log_prob(const Tensor& value) const {
  const Tensor x = not_negative("Gamma::log_prob", value);
  return xlogy(concentration_ - 1, x) - rate_ * x + (concentration_ * rate_.log() - lgamma(concentration_));
}

Tensor Gamma::entropy() const {
  return concentration_ - rate_.log() + lgamma(concentration_) +
         (1 - concentration_) * digamma(concentration_);
}

Tensor Gamma::mean() const { return concentration_ / rate_; }
Tensor Gamma::variance() const { return mean() / rate_; }

Beta::Beta(const TensorOrNumber& concentration1, const TensorOrNumber& concentration0)
    : Distribution("Beta") {
  const std::vector<Tensor> both =
      broadcast_tensors({concentration1.beside(concentration0), concentration0.beside(concentration1)});
  concentration1_ = positive(name(), "a finite, positive concentration1", both[0]);
  concentration0_ = positive(name(), "a finite, positive concentration0", both[1]);
  set_shapes(both[0].sizes());
}

// A sample stays off 0 and 1, where the density is not finite and positive.
Tensor Beta::draw(IntArrayRef sample_shape) const {
  const std::vector<int64_t> sizes = shape_of(sample_shape);
  const Tensor log_part = log_of_gamma_draws(concentration1_.expand(sizes));
  const Tensor share = (log_part - log_of_gamma_draws(concentration0_.expand(sizes))).sigmoid();
  return share.clamp(least_of(share.dtype()), below_one(share.dtype()));
}

Tensor Beta::log_prob(const Tensor& value) const {
  const Tensor x = a_share("Beta::log_prob", value);
  return xlogy(concentration1_ - 1, x) + xlogy(concentration0_ - 1, 1 - x) -
         log_beta(concentration1_, concentration0_);
}

Tensor Beta::entropy() const {
  const Tensor &a = concentration1_, &b = concentration0_;
  return log_beta(a, b) - (a - 1) * digamma(a) - (b - 1) * digamma(b) + (a + b - 2) * digamma(a + b);
}

Tensor Beta::mean() const { return concentration1_ / (concentration1_ + concentration0_); }

Tensor Beta::variance() const {
  const Tensor total = concentration1_ + concentration0_;
  return mean() * (concentration0_ / total) / (total + 1);
}

LogNormal::LogNormal(const TensorOrNumber& loc, const TensorOrNumber& scale)
    : Distribution("LogNormal"), base_(loc, scale) {
  set_shapes(base_.batch_shape());
}

Tensor LogNormal::draw(IntArrayRef sample_shape) const { return base_.rsample(sample_shape).exp(); }

Tensor LogNormal::log_prob(const Tensor& value) const {
  const Tensor x = positive("LogNormal::log_prob", "a finite, positive value", value).log();
  return base_.log_prob(x) - x;
}

Tensor LogNormal::entropy() const { return base_.entropy() + base_.mean(); }
Tensor LogNormal::mean() const { return (base_.mean() + base_.variance() / 2).exp(); }
Tensor LogNormal::variance() const { return base_.variance().expm1() * mean().square(); }
Tensor LogNormal::cdf(const Tensor& value) const {
  return base_.cdf(not_negative("LogNormal::cdf", value).log());
}
Tensor LogNormal::icdf(const Tensor& chance) const { return base_.icdf(chance).exp(); }

}  // namespace eagre::distributions
