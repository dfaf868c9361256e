#include "eagre/distributions.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "ops/domain.hpp"

namespace eagre::distributions {
namespace {

using ops::within_domain;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLogRootTwoPi = 0.91893853320467274178;

std::vector<int64_t> joined(IntArrayRef first, IntArrayRef second) {
  std::vector<int64_t> sizes = first.vec();
  sizes.insert(sizes.end(), second.begin(), second.end());
  return sizes;
}

const Tensor& given_odds(std::string_view distribution, const Odds& odds) {
  if (odds.probs.defined() == odds.logits.defined()) fail(distribution, "expected either probs or logits");
  const Tensor& given = odds.probs.defined() ? odds.probs : odds.logits;
  if (!given.is_floating_point())
    fail(distribution, "expected floating-point probs or logits, got ", given.dtype());
  return given;
}

// Below the normal numbers, zero included, the gradient would be infinite and turn what follows it to NaN.
Tensor log_of_chance(const Tensor& chance) {
  const double least =
      chance.dtype() == kFloat64 ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
  const Tensor is_tiny = chance < least;
  return where(is_tiny, chance.detach().log(), chance.masked_fill(is_tiny, 1).log());
}

// `p * log_p`, which is zero for what cannot happen.
Tensor entropy_term(const Tensor& p, const Tensor& log_p) {
  return p * log_p.masked_fill(log_p == -kInfinity, 0);
}

// `p * (log_p - log_q)`: zero for what cannot happen, and infinite for what only `q` rules out.
Tensor divergence_term(const Tensor& p, const Tensor& log_p, const Tensor& log_q) {
  const Tensor is_impossible = log_p == -kInfinity;
  const Tensor is_ruled_out = (log_q == -kInfinity) & ~is_impossible;
  return (p * (log_p - log_q).masked_fill(is_impossible | is_ruled_out, 0))
      .masked_fill(is_ruled_out, kInfinity);
}

// The terms of a divergence cancel between near distributions, and rounding can leave less than nothing.
Tensor at_least_zero(const Tensor& divergence) { return divergence - divergence.detach().clamp_max(0); }

// Unlike the whole width, it cannot overflow.
Tensor half_width(const Uniform& uniform) { return uniform.high() / 2 - uniform.low() / 2; }

}  // namespace

Tensor TensorOrNumber::beside(const TensorOrNumber& other) const {
  const bool follows = !other.is_number_ && other.tensor_.is_floating_point();
  const Dtype dtype = follows ? other.tensor_.dtype() : kFloat32;
  if (is_number_) return scalar_tensor(number_, dtype);
  return tensor_.is_floating_point() ? tensor_ : tensor_.to(dtype);
}

Normal::Normal(const TensorOrNumber& loc, const TensorOrNumber& scale)
    : loc_(loc.beside(scale)), scale_(scale.beside(loc)) {
  batch_shape_ = broadcast_tensors({loc_.detach(), scale_.detach()})[0].sizes().vec();
  loc_ = within_domain("Normal", "a finite loc", loc_, loc_.isfinite());
  scale_ = within_domain("Normal", "a finite, positive scale", scale_, (scale_ > 0) & scale_.isfinite());
}

Tensor Normal::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  return rsample(sample_shape);
}

Tensor Normal::rsample(IntArrayRef sample_shape) const {
  return randn(joined(sample_shape, batch_shape_), loc_.dtype()) * scale_ + loc_;
}

Tensor Normal::log_prob(const Tensor& value) const {
  const Tensor score = (within_domain("Normal::log_prob", "a number", value, ~value.isnan()) - loc_) / scale_;
  return -0.5 * score * score - (scale_.log() + kLogRootTwoPi);
}

Tensor Normal::cdf(const Tensor& value) const {
  return 0.5 * ((loc_ - value) / scale_ / std::numbers::sqrt2).erfc();
}
Tensor Normal::entropy() const { return stddev().log() + (0.5 + kLogRootTwoPi); }

Uniform::Uniform(const TensorOrNumber& low, const TensorOrNumber& high) {
  const std::vector<Tensor> bounds = broadcast_tensors({low.beside(high), high.beside(low)});
  high_ = within_domain("Uniform", "a finite high", bounds[1], bounds[1].isfinite());
  low_ = within_domain("Uniform", "a finite low that is below high", bounds[0],
                       bounds[0].isfinite() & (bounds[0] < high_));
}

Tensor Uniform::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  return rsample(sample_shape);
}

Tensor Uniform::rsample(IntArrayRef sample_shape) const {
  const Tensor drawn =
      2 * (rand(joined(sample_shape, low_.sizes()), low_.dtype()) * half_width(*this) + low_ / 2);
  // Rounding can reach the upper bound, which is excluded.
  return where(drawn < high_, drawn, low_);
}

Tensor Uniform::log_prob(const Tensor& value) const {
  const Tensor checked = within_domain("Uniform::log_prob", "a value from low to high", value,
                                       (value >= low_) & (value <= high_));
  return where(checked < high_, -entropy(), -kInfinity);
}

Tensor Uniform::entropy() const {
  const Tensor width = high_ - low_;
  return where(width.isinf(), half_width(*this).log() + std::numbers::ln2, width.log());
}

Tensor Uniform::mean() const { return low_ / 2 + high_ / 2; }
Tensor Uniform::variance() const { return (half_width(*this) / std::numbers::sqrt3).square(); }

Categorical::Categorical(const Odds& odds) {
  const Tensor& given = given_odds("Categorical", odds);
  if (given.dim() == 0 || given.size(-1) == 0)
    fail("Categorical", "expected a last dim of classes, got shape ", given.sizes());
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

Tensor Categorical::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  const std::vector<int64_t> sizes = joined(sample_shape, logits_.sizes().slice(0, logits_.dim() - 1));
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
  if (value.sizes() == logits_.sizes().slice(0, logits_.dim() - 1))
    return logits_.gather(-1, index).squeeze(-1);
  const std::vector<Tensor> both = broadcast_tensors({logits_, index});
  return both[0].gather(-1, both[1].narrow(-1, 0, 1)).squeeze(-1);
}

Tensor Categorical::entropy() const { return -entropy_term(probs(), logits_).sum(-1); }

Bernoulli::Bernoulli(const Odds& odds) {
  const Tensor& given = given_odds("Bernoulli", odds);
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

Tensor Bernoulli::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  // In float32, the sigmoid is one from a logit of 17.
  const Tensor chances = probs_.defined() ? probs_ : logits_.to(kFloat64).sigmoid();
  return bernoulli(chances.expand(joined(sample_shape, logits_.sizes()))).to(logits_.dtype());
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

Tensor Bernoulli::variance() const { return chance_of(true) * chance_of(false); }

// With `r` the ratio of the deviations, their part is `(r^2 - 1) / 2 - log(r)`. Written in `r - 1`, it
// neither cancels where they are near nor needs an `r` that may underflow.
Tensor kl_divergence(const Normal& p, const Normal& q) {
  const Tensor excess = (p.stddev() - q.stddev()) / q.stddev();
  const Tensor log_ratio =
      where(excess > -0.5, excess.clamp_min(-0.5).log1p(), p.stddev().log() - q.stddev().log());
  const Tensor shift = (p.mean() - q.mean()) / q.stddev();
  return excess - log_ratio + 0.5 * excess * excess + 0.5 * shift * shift;
}

Tensor kl_divergence(const Uniform& p, const Uniform& q) {
  return where((q.low() <= p.low()) & (p.high() <= q.high()), q.entropy() - p.entropy(), kInfinity);
}

Tensor kl_divergence(const Uniform& p, const Normal& q) {
  const Tensor spread = half_width(p) / q.stddev();
  return spread / 6 * spread - q.log_prob(p.mean()) - p.entropy();
}

Tensor kl_divergence(const Categorical& p, const Categorical& q) {
  if (p.logits().size(-1) != q.logits().size(-1))
    fail("kl_divergence", "expected the same number of classes, got ", p.logits().size(-1), " and ",
         q.logits().size(-1));
  return at_least_zero(divergence_term(p.probs(), p.logits(), q.logits()).sum(-1));
}

Tensor kl_divergence(const Bernoulli& p, const Bernoulli& q) {
  const auto term = [&](bool outcome) {
    return divergence_term(p.chance_of(outcome), p.log_chance_of(outcome), q.log_chance_of(outcome));
  };
  return at_least_zero(term(true) + term(false));
}

}  // namespace eagre::distributions
