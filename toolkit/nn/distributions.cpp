#include "eagre/distributions.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "core/failure.hpp"
#include "eagre/autograd.hpp"
#include "eagre/jit.hpp"
#include "eagre/ops.hpp"

namespace eagre::distributions {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kLogRootTwoPi = 0.91893853320467274178;

std::vector<int64_t> joined(IntArrayRef first, IntArrayRef second) {
  std::vector<int64_t> sizes = first.vec();
  sizes.insert(sizes.end(), second.begin(), second.end());
  return sizes;
}

// `holds` is false for NaN too, which is how a diverged model usually shows itself. A trace has no values to
// check.
void require(std::string_view distribution, const Tensor& holds, std::string_view expectation,
             const Tensor& values) {
  if (is_tracing() || holds.all().item<bool>()) return;
  const Tensor offenders = values.detach().expand(holds.sizes()).masked_select(holds.logical_not());
  fail(distribution, "expected ", expectation, ", got ", offenders[0].item());
}

const Tensor& given_odds(std::string_view distribution, const Odds& odds) {
  if (odds.probs.defined() == odds.logits.defined()) fail(distribution, "expected either probs or logits");
  const Tensor& given = odds.probs.defined() ? odds.probs : odds.logits;
  if (!given.is_floating_point())
    fail(distribution, "expected floating-point probs or logits, got ", given.dtype());
  return given;
}

// Keeps logarithms, and so gradients, finite at probabilities of zero and one.
Tensor away_from_certainty(const Tensor& probs) {
  const double margin = probs.dtype() == kFloat64 ? std::numeric_limits<double>::epsilon()
                                                  : std::numeric_limits<float>::epsilon();
  return probs.clamp(margin, 1 - margin);
}

// `p * (log_p - log_q)`: zero for what cannot happen, and infinite for what only `q` rules out.
Tensor divergence_term(const Tensor& p, const Tensor& log_p, const Tensor& q, const Tensor& log_q) {
  const Tensor is_impossible = p == 0;
  const Tensor is_ruled_out = (q == 0) & ~is_impossible;
  return (p * (log_p - log_q).masked_fill(is_impossible | is_ruled_out, 0))
      .masked_fill(is_ruled_out, kInfinity);
}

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
  require("Normal", ~loc_.isnan(), "a number as loc", loc_);
  require("Normal", scale_ > 0, "a positive scale", scale_);
}

Tensor Normal::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  return rsample(sample_shape);
}

Tensor Normal::rsample(IntArrayRef sample_shape) const {
  return randn(joined(sample_shape, batch_shape_), loc_.dtype()) * scale_ + loc_;
}

Tensor Normal::log_prob(const Tensor& value) const {
  return -0.5 * ((value - loc_) / scale_).square() - (scale_.log() + kLogRootTwoPi);
}

Tensor Normal::cdf(const Tensor& value) const {
  return 0.5 * ((loc_ - value) / (scale_ * std::numbers::sqrt2)).erfc();
}
Tensor Normal::entropy() const { return stddev().log() + (0.5 + kLogRootTwoPi); }

Uniform::Uniform(const TensorOrNumber& low, const TensorOrNumber& high) {
  const std::vector<Tensor> bounds = broadcast_tensors({low.beside(high), high.beside(low)});
  low_ = bounds[0];
  high_ = bounds[1];
  require("Uniform", low_ < high_, "a low that is below high", low_);
}

Tensor Uniform::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  return rsample(sample_shape);
}

Tensor Uniform::rsample(IntArrayRef sample_shape) const {
  return rand(joined(sample_shape, low_.sizes()), low_.dtype()) * (high_ - low_) + low_;
}

Tensor Uniform::log_prob(const Tensor& value) const {
  return where((value >= low_) & (value < high_), -entropy(), -kInfinity);
}
Tensor Uniform::entropy() const { return (high_ - low_).log(); }
Tensor Uniform::mean() const { return (low_ + high_) / 2; }
Tensor Uniform::variance() const { return (high_ - low_).square() / 12; }

Categorical::Categorical(const Odds& odds) {
  const Tensor& given = given_odds("Categorical", odds);
  if (given.dim() == 0 || given.size(-1) == 0)
    fail("Categorical", "expected a last dim of classes, got shape ", given.sizes());
  if (odds.logits.defined()) {
    logits_ = given.log_softmax(-1);
    require("Categorical", logits_ < kInfinity, "logits with a finite largest value and no NaN", given);
  } else {
    probs_ = given / given.sum(-1, /*keepdim=*/true);
    require("Categorical", (given >= 0) & (probs_ >= 0), "probs of at least 0 with a finite, positive sum",
            given);
    logits_ = away_from_certainty(probs_).log();
  }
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
  if (value.is_floating_point()) require("Categorical", value == value.floor(), "whole class indices", value);
  const Tensor index = value.to(kInt64).unsqueeze(-1);
  if (value.sizes() == logits_.sizes().slice(0, logits_.dim() - 1))
    return logits_.gather(-1, index).squeeze(-1);
  const std::vector<Tensor> both = broadcast_tensors({logits_, index});
  return both[0].gather(-1, both[1].narrow(-1, 0, 1)).squeeze(-1);
}

Tensor Categorical::entropy() const {
  return -(probs() * logits_.masked_fill(logits_ == -kInfinity, 0)).sum(-1);
}

Bernoulli::Bernoulli(const Odds& odds) : probs_(odds.probs), logits_(odds.logits) {
  const Tensor& given = given_odds("Bernoulli", odds);
  if (logits_.defined()) {
    require("Bernoulli", ~given.isnan(), "numbers as logits", given);
  } else {
    require("Bernoulli", (given >= 0) & (given <= 1), "probs from 0 to 1", given);
    logits_ = away_from_certainty(given).logit();
  }
}

Tensor Bernoulli::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  return bernoulli(probs().expand(joined(sample_shape, logits_.sizes())));
}

Tensor Bernoulli::log_prob(const Tensor& value) const {
  const std::vector<Tensor> both = broadcast_tensors({logits_, value.to(logits_.dtype())});
  return -binary_cross_entropy_with_logits(both[0], both[1], {}, {}, Reduction::None);
}

Tensor Bernoulli::entropy() const { return -log_prob(probs()); }
Tensor Bernoulli::variance() const { return probs() * (1 - probs()); }

Tensor kl_divergence(const Normal& p, const Normal& q) {
  const Tensor ratio = p.stddev() / q.stddev();
  return 0.5 * (ratio.square() + ((p.mean() - q.mean()) / q.stddev()).square() - 1) - ratio.log();
}

Tensor kl_divergence(const Uniform& p, const Uniform& q) {
  return where((q.low() <= p.low()) & (p.high() <= q.high()), q.entropy() - p.entropy(), kInfinity);
}

Tensor kl_divergence(const Uniform& p, const Normal& q) {
  return 0.5 * p.variance() / q.variance() - q.log_prob(p.mean()) - p.entropy();
}

Tensor kl_divergence(const Categorical& p, const Categorical& q) {
  if (p.logits().size(-1) != q.logits().size(-1))
    fail("kl_divergence", "expected the same number of classes, got ", p.logits().size(-1), " and ",
         q.logits().size(-1));
  return divergence_term(p.probs(), p.logits(), q.probs(), q.logits()).sum(-1);
}

Tensor kl_divergence(const Bernoulli& p, const Bernoulli& q) {
  return divergence_term(p.probs(), log_sigmoid(p.logits()), q.probs(), log_sigmoid(q.logits())) +
         divergence_term(1 - p.probs(), log_sigmoid(-p.logits()), 1 - q.probs(), log_sigmoid(-q.logits()));
}

}  // namespace eagre::distributions
