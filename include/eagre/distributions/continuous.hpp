// Distributions of one real number. All have `rsample`.
#pragma once

#include "eagre/distributions/distribution.hpp"

namespace eagre::distributions {

/// The normal distribution with mean `loc` and standard deviation `scale`.
class Normal : public Distribution {
 public:
  Normal(const TensorOrNumber& loc, const TensorOrNumber& scale);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor stddev() const override;
  Tensor cdf(const Tensor& value) const override;
  Tensor icdf(const Tensor& chance) const override;
  Tensor loc() const { return mean(); }
  Tensor scale() const { return stddev(); }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor loc_, scale_;
};

/// The uniform distribution on `[low, high)`.
class Uniform : public Distribution {
 public:
  Uniform(const TensorOrNumber& low, const TensorOrNumber& high);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor cdf(const Tensor& value) const override;
  Tensor icdf(const Tensor& chance) const override;
  const Tensor& low() const { return low_; }
  const Tensor& high() const { return high_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor low_, high_;
};

/// A density that falls by a factor of e with each `scale` of distance from `loc`.
class Laplace : public Distribution {
 public:
  Laplace(const TensorOrNumber& loc, const TensorOrNumber& scale);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor cdf(const Tensor& value) const override;
  Tensor icdf(const Tensor& chance) const override;
  const Tensor& loc() const { return loc_; }
  const Tensor& scale() const { return scale_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor loc_, scale_;
};

/// Student's t with `df` degrees of freedom.
class StudentT : public Distribution {
 public:
  explicit StudentT(const TensorOrNumber& df, const TensorOrNumber& loc = 0, const TensorOrNumber& scale = 1);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  const Tensor& df() const { return df_; }
  const Tensor& loc() const { return loc_; }
  const Tensor& scale() const { return scale_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor df_, loc_, scale_;
};

/// The time until an event that happens at this `rate`.
class Exponential : public Distribution {
 public:
  explicit Exponential(const TensorOrNumber& rate);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor cdf(const Tensor& value) const override;
  Tensor icdf(const Tensor& chance) const override;
  const Tensor& rate() const { return rate_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor rate_;
};

/// A density in proportion to `x^(concentration - 1) * exp(-rate * x)`.
class Gamma : public Distribution {
 public:
  Gamma(const TensorOrNumber& concentration, const TensorOrNumber& rate);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  const Tensor& concentration() const { return concentration_; }
  const Tensor& rate() const { return rate_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor concentration_, rate_;
};

/// A density in proportion to `x^(concentration1 - 1) * (1 - x)^(concentration0 - 1)`.
class Beta : public Distribution {
 public:
  Beta(const TensorOrNumber& concentration1, const TensorOrNumber& concentration0);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  const Tensor& concentration1() const { return concentration1_; }
  const Tensor& concentration0() const { return concentration0_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor concentration1_, concentration0_;
};

/// The distribution of `exp` of a normal number.
class LogNormal : public Distribution {
 public:
  LogNormal(const TensorOrNumber& loc, const TensorOrNumber& scale);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  Tensor cdf(const Tensor& value) const override;
  Tensor icdf(const Tensor& chance) const override;
  const Normal& base_dist() const { return base_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Normal base_;
};

}  // namespace eagre::distributions
