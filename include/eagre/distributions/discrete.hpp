// Distributions of choices and counts. None has `rsample`.
#pragma once

#include "eagre/distributions/distribution.hpp"

namespace eagre::distributions {

/// Probabilities or logits, of which exactly one is given: `Categorical({.logits = scores})`.
struct Odds {
  Tensor probs;
  Tensor logits;
};

/// A choice among the classes along the last dim, whose samples are class indices. The probabilities need not
/// sum to one, and a logit of minus infinity rules a class out.
class Categorical : public Distribution {
 public:
  explicit Categorical(const Odds& odds);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  bool has_rsample() const override { return false; }
  Tensor mode() const { return logits_.argmax(-1); }
  /// Both are normalised.
  Tensor probs() const { return probs_.defined() ? probs_ : logits_.exp(); }
  const Tensor& logits() const { return logits_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor probs_, logits_;
};

/// As `Categorical`, with samples that are one at the class and zero at the others.
class OneHotCategorical : public Distribution {
 public:
  explicit OneHotCategorical(const Odds& odds);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  bool has_rsample() const override { return false; }
  Tensor mode() const;
  Tensor probs() const { return indices_.probs(); }
  const Tensor& logits() const { return indices_.logits(); }
  /// The same choice, with class indices for samples.
  const Categorical& indices() const { return indices_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Categorical indices_;
};

/// One with the given probability, and zero otherwise.
class Bernoulli : public Distribution {
 public:
  explicit Bernoulli(const Odds& odds);

  Tensor log_prob(const Tensor& value) const override;
  Tensor entropy() const override;
  Tensor mean() const override;
  Tensor variance() const override;
  bool has_rsample() const override { return false; }
  Tensor probs() const { return probs_.defined() ? probs_ : logits_.sigmoid(); }
  const Tensor& logits() const { return logits_; }
  /// The probability of an outcome, and its logarithm. Both are accurate however near to certainty.
  Tensor chance_of(bool outcome) const;
  Tensor log_chance_of(bool outcome) const;

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor probs_, logits_;
};

/// The number of events that happen at this `rate`.
class Poisson : public Distribution {
 public:
  explicit Poisson(const TensorOrNumber& rate);

  Tensor log_prob(const Tensor& value) const override;
  Tensor mean() const override;
  Tensor variance() const override;
  bool has_rsample() const override { return false; }
  const Tensor& rate() const { return rate_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;

  Tensor rate_;
};

}  // namespace eagre::distributions
