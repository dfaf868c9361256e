#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {
namespace {

const Tensor& given_odds(std::string_view distribution, const Odds& odds) {
  if (odds.probs.defined() == odds.logits.defined()) fail(distribution, "expected either probs or logits");
  const Tensor& given = odds.probs.defined() ? odds.probs : odds.logits;
  if (!given.is_floating_point())
    fail(distribution, "expected floating-point probs or logits, got ", given.dtype());
  return given;
}

// Below the normal numbers, zero included, the gradient would be infinite and turn what follows it to NaN.
Tensor log_of_chance(const Tensor& chance) {
  const Tensor is_tiny = chance < least_of(chance.dtype());
  return where(is_tiny, chance.detach().log(), chance.masked_fill(is_tiny, 1).log());
}

// `p * log_p`, which is zero for what cannot happen.
Tensor entropy_term(const Tensor& p, const Tensor& log_p) {
  return p * log_p.masked_fill(log_p == -kInfinity, 0);
}

Tensor marked(const Tensor& classes, const Tensor& logits) {
  return one_hot(classes, logits.size(-1)).to(logits.dtype());
}

}  // namespace

Categorical::Categorical(const Odds& odds) : Distribution("Categorical") {
  const Tensor& given = given_odds("Categorical", odds);
  if (given.dim() == 0 || given.size(-1) == 0)
    fail("Categorical", "expected a last dim of classes, got shape ", given.sizes());
  set_shapes(all_but_last(given.sizes()));
  const Tensor largest = given.detach().amax(-1, /*keepdim=*/true);
  if (odds.logits.defined()) {
    const Tensor holds = (given < kInfinity) & (largest != -kInfinity);
    logits_ = within_domain("Categorical", "logits with a finite largest value and no NaN", given, holds)
                  .log_softmax(-1);
    return;
  }
  const Tensor weights = within_domain("Categorical", "finite probs of at least 0 with a positive sum", given,
                                       (given >= 0) & given.isfinite() & (largest != 0));
  // With a largest weight of one, the sum cannot overflow.
  const Tensor scaled = weights / largest;
  const Tensor total = scaled.sum(-1, /*keepdim=*/true);
  probs_ = scaled / total;
  logits_ = log_of_chance(weights) - largest.log() - total.log();
}

Tensor Categorical::draw(IntArrayRef sample_shape) const {
  const std::vector<int64_t> sizes = shape_of(sample_shape);
  Tensor samples = empty(sizes, kInt64);
  if (samples.numel() == 0) return samples;
  const Tensor rows = probs().reshape({-1, logits_.size(-1)});
  return multinomial(rows, samples.numel() / rows.size(0), /*replacement=*/true).t().reshape(sizes);
}

Tensor Categorical::log_prob(const Tensor& value) const {
  Tensor is_class = (value >= 0) & (value < logits_.size(-1));
  if (value.is_floating_point()) is_class = is_class & (value == value.floor());
  const Tensor index = within_domain("Categorical::log_prob", "the index of a class", value, is_class)
                           .to(kInt64)
                           .unsqueeze(-1);
  if (value.sizes() == batch_shape()) return logits_.gather(-1, index).squeeze(-1);
  const std::vector<Tensor> both = broadcast_tensors({logits_, index});
  return both[0].gather(-1, both[1].narrow(-1, 0, 1)).squeeze(-1);
}

Tensor Categorical::entropy() const { return -entropy_term(probs(), logits_).sum(-1); }

OneHotCategorical::OneHotCategorical(const Odds& odds) : Distribution("OneHotCategorical"), indices_(odds) {
  set_shapes(indices_.batch_shape(), logits().size(-1));
}

Tensor OneHotCategorical::draw(IntArrayRef sample_shape) const {
  return marked(indices_.sample(sample_shape), logits());
}

Tensor OneHotCategorical::log_prob(const Tensor& value) const {
  require_event(*this, value);
  const Tensor is_one = value == 1;
  const Tensor holds = (is_one | (value == 0)) & (is_one.sum(-1, /*keepdim=*/true) == 1);
  return where(within_domain("OneHotCategorical::log_prob", "a single 1 among zeros", value, holds) == 1,
               logits(), 0)
      .sum(-1);
}

Tensor OneHotCategorical::entropy() const { return indices_.entropy(); }
Tensor OneHotCategorical::mean() const { return probs(); }
Tensor OneHotCategorical::variance() const { return probs() * (1 - probs()); }
Tensor OneHotCategorical::mode() const { return marked(indices_.mode(), logits()); }

Bernoulli::Bernoulli(const Odds& odds) : Distribution("Bernoulli") {
  const Tensor& given = given_odds("Bernoulli", odds);
  set_shapes(given.sizes());
  if (odds.logits.defined()) {
    logits_ = within_domain("Bernoulli", "numbers as logits", given, ~given.isnan());
  } else {
    probs_ = within_domain("Bernoulli", "probs from 0 to 1", given, (given >= 0) & (given <= 1));
    logits_ = log_chance_of(true) - log_chance_of(false);
  }
}

Tensor Bernoulli::chance_of(bool outcome) const {
  if (outcome) return probs();
  return probs_.defined() ? 1 - probs_ : (-logits_).sigmoid();
}

Tensor Bernoulli::log_chance_of(bool outcome) const {
  if (!probs_.defined()) return log_sigmoid(outcome ? logits_ : -logits_);
  if (outcome) return log_of_chance(probs_);
  const Tensor is_certain = probs_ == 1;
  return (-probs_.masked_fill(is_certain, 0)).log1p().masked_fill(is_certain, -kInfinity);
}

Tensor Bernoulli::draw(IntArrayRef sample_shape) const {
  // In float32, the sigmoid is one from a logit of 17.
  const Tensor chances = probs_.defined() ? probs_ : logits_.to(kFloat64).sigmoid();
  return bernoulli(chances.expand(shape_of(sample_shape))).to(logits_.dtype());
}

Tensor Bernoulli::log_prob(const Tensor& value) const {
  const Tensor is_one =
      within_domain("Bernoulli::log_prob", "0 or 1", value, (value == 0) | (value == 1)) == 1;
  if (probs_.defined()) return where(is_one, log_chance_of(true), log_chance_of(false));
  return log_sigmoid(where(is_one, logits_, -logits_));
}

Tensor Bernoulli::entropy() const {
  return -entropy_term(chance_of(true), log_chance_of(true)) -
         entropy_term(chance_of(false), log_chance_of(false));
}

Tensor Bernoulli::mean() const { return probs(); }
Tensor Bernoulli::variance() const { return chance_of(true) * chance_of(false); }

Poisson::Poisson(const TensorOrNumber& rate) : Distribution("Poisson") {
  const Tensor given = rate.alone();
  rate_ = within_domain(name(), "a finite rate of at least 0", given, (given >= 0) & given.isfinite());
  set_shapes(rate_.sizes());
}

Tensor Poisson::draw(IntArrayRef sample_shape) const { return poisson(rate_.expand(shape_of(sample_shape))); }

Tensor Poisson::log_prob(const Tensor& value) const {
  const Tensor given = value.is_floating_point() ? value : value.to(rate_.dtype());
  const Tensor count = within_domain("Poisson::log_prob", "a whole number of at least 0", given,
                                     (given >= 0) & (given.frac() == 0));
  return xlogy(count, rate_) - rate_ - lgamma(count + 1);
}

Tensor Poisson::mean() const { return rate_; }
Tensor Poisson::variance() const { return rate_; }

}  // namespace eagre::distributions
