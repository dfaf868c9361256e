// Probability distributions, with PyTorch's names and results. Parameters broadcast to a batch of
// distributions, and a sample has the shape `sample_shape + batch shape`. Gradients flow through all but
// `sample`. Constructors refuse parameters outside their domain, and `log_prob` values outside the support.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::distributions {

/// A parameter given as a tensor or as a number, which takes the dtype of the other parameter.
class TensorOrNumber {
 public:
  TensorOrNumber(Tensor tensor) : tensor_(std::move(tensor)), is_number_(false) {}
  TensorOrNumber(double number) : number_(number) {}

  /// The value as a tensor that goes with `other`.
  Tensor beside(const TensorOrNumber& other) const;

 private:
  Tensor tensor_;
  double number_ = 0;
  bool is_number_ = true;
};

/// Probabilities or logits, of which exactly one is given: `Categorical({.logits = scores})`.
struct Odds {
  Tensor probs;
  Tensor logits;
};

/// The normal distribution with mean `loc` and standard deviation `scale`.
class Normal {
 public:
  Normal(const TensorOrNumber& loc, const TensorOrNumber& scale);

  Tensor sample(IntArrayRef sample_shape = {}) const;
  Tensor rsample(IntArrayRef sample_shape = {}) const;
  Tensor log_prob(const Tensor& value) const;
  Tensor cdf(const Tensor& value) const;
  Tensor entropy() const;
  Tensor mean() const { return loc_.expand(batch_shape_); }
  Tensor stddev() const { return scale_.expand(batch_shape_); }
  Tensor variance() const { return stddev().square(); }

 private:
  Tensor loc_, scale_;
  std::vector<int64_t> batch_shape_;
};

/// The uniform distribution on `[low, high)`.
class Uniform {
 public:
  Uniform(const TensorOrNumber& low, const TensorOrNumber& high);

  Tensor sample(IntArrayRef sample_shape = {}) const;
  Tensor rsample(IntArrayRef sample_shape = {}) const;
  Tensor log_prob(const Tensor& value) const;
  Tensor entropy() const;
  Tensor mean() const;
  Tensor variance() const;
  const Tensor& low() const { return low_; }
  const Tensor& high() const { return high_; }

 private:
  Tensor low_, high_;
};

/// A choice among the classes along the last dim. The probabilities need not sum to one, and a logit of minus
/// infinity rules a class out.
class Categorical {
 public:
  explicit Categorical(const Odds& odds);

  /// Class indices.
  Tensor sample(IntArrayRef sample_shape = {}) const;
  Tensor log_prob(const Tensor& value) const;
  Tensor entropy() const;
  Tensor mode() const { return logits_.argmax(-1); }
  /// Both are normalised.
  Tensor probs() const { return probs_.defined() ? probs_ : logits_.exp(); }
  const Tensor& logits() const { return logits_; }

 private:
  Tensor probs_, logits_;
};

/// One with the given probability, and zero otherwise.
class Bernoulli {
 public:
  explicit Bernoulli(const Odds& odds);

  Tensor sample(IntArrayRef sample_shape = {}) const;
  Tensor log_prob(const Tensor& value) const;
  Tensor entropy() const;
  Tensor mean() const { return probs(); }
  Tensor variance() const;
  Tensor probs() const { return probs_.defined() ? probs_ : logits_.sigmoid(); }
  const Tensor& logits() const { return logits_; }

 private:
  friend Tensor kl_divergence(const Bernoulli& p, const Bernoulli& q);

  /// The probability of an outcome, and its logarithm. Both are accurate however near to certainty.
  Tensor chance_of(bool outcome) const;
  Tensor log_chance_of(bool outcome) const;

  Tensor probs_, logits_;
};

/// The Kullback-Leibler divergence: the mean under `p` of `log p - log q`.
Tensor kl_divergence(const Normal& p, const Normal& q);
Tensor kl_divergence(const Uniform& p, const Uniform& q);
Tensor kl_divergence(const Uniform& p, const Normal& q);
Tensor kl_divergence(const Categorical& p, const Categorical& q);
Tensor kl_divergence(const Bernoulli& p, const Bernoulli& q);

}  // namespace eagre::distributions
