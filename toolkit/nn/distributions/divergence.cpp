// The Kullback-Leibler divergences that have a closed form.
#include <array>

#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {
namespace {

// `p * (log_p - log_q)`: zero for what cannot happen, and infinite for what only `q` rules out.
Tensor divergence_term(const Tensor& p, const Tensor& log_p, const Tensor& log_q) {
  const Tensor is_impossible = log_p == -kInfinity;
  const Tensor is_ruled_out = (log_q == -kInfinity) & ~is_impossible;
  return (p * (log_p - log_q).masked_fill(is_impossible | is_ruled_out, 0))
      .masked_fill(is_ruled_out, kInfinity);
}

// The terms of a divergence cancel between near distributions, and rounding can leave less than nothing.
Tensor at_least_zero(const Tensor& sum) { return sum - sum.detach().clamp_max(0); }

// With `r` the ratio of the deviations, their part is `(r^2 - 1) / 2 - log(r)`. Written in `r - 1`, it
// neither cancels where they are near nor needs an `r` that may underflow.
Tensor divergence(const Normal& p, const Normal& q) {
  const Tensor excess = (p.stddev() - q.stddev()) / q.stddev();
  const Tensor log_ratio =
      where(excess > -0.5, excess.clamp_min(-0.5).log1p(), p.stddev().log() - q.stddev().log());
  const Tensor shift = (p.mean() - q.mean()) / q.stddev();
  return excess - log_ratio + 0.5 * excess * excess + 0.5 * shift * shift;
}

Tensor divergence(const Uniform& p, const Uniform& q) {
  return where((q.low() <= p.low()) & (p.high() <= q.high()), q.entropy() - p.entropy(), kInfinity);
}

Tensor divergence(const Uniform& p, const Normal& q) {
  const Tensor spread = half_width(p) / q.stddev();
  return spread / 6 * spread - q.log_prob(p.mean()) - p.entropy();
}

Tensor divergence(const Categorical& p, const Categorical& q) {
  if (p.logits().size(-1) != q.logits().size(-1))
    fail("kl_divergence", "expected the same number of classes, got ", p.logits().size(-1), " and ",
         q.logits().size(-1));
  return at_least_zero(divergence_term(p.probs(), p.logits(), q.logits()).sum(-1));
}

Tensor divergence(const Bernoulli& p, const Bernoulli& q) {
  const auto term = [&](bool outcome) {
    return divergence_term(p.chance_of(outcome), p.log_chance_of(outcome), q.log_chance_of(outcome));
  };
  return at_least_zero(term(true) + term(false));
}

Tensor divergence(const LogNormal& p, const LogNormal& q) { return divergence(p.base_dist(), q.base_dist()); }

Tensor divergence(const OneHotCategorical& p, const OneHotCategorical& q) {
  return divergence(p.indices(), q.indices());
}

Tensor divergence(const Laplace& p, const Laplace& q) {
  const Tensor ratio = p.scale() / q.scale(), distance = (p.loc() - q.loc()).abs();
  return at_least_zero(ratio * (-distance / p.scale()).exp() - 1 + distance / q.scale() - ratio.log());
}

Tensor divergence(const Exponential& p, const Exponential& q) {
  const Tensor ratio = q.rate() / p.rate();
  return at_least_zero(ratio - 1 - ratio.log());
}

Tensor divergence(const Gamma& p, const Gamma& q) {
  const Tensor &a = p.concentration(), &b = q.concentration();
  const Tensor ratio = q.rate() / p.rate();
  return at_least_zero((a - b) * digamma(a) + (lgamma(b) - lgamma(a)) + a * (ratio - 1) - b * ratio.log());
}

Tensor divergence(const Beta& p, const Beta& q) {
  const Tensor &a = p.concentration1(), &b = p.concentration0();
  const Tensor of_total = digamma(a + b);
  return at_least_zero(log_beta(q.concentration1(), q.concentration0()) - log_beta(a, b) +
                       (a - q.concentration1()) * (digamma(a) - of_total) +
                       (b - q.concentration0()) * (digamma(b) - of_total));
}

Tensor divergence(const Dirichlet& p, const Dirichlet& q) {
  const Tensor &a = p.concentration(), &b = q.concentration();
  const Tensor mean_logs = digamma(a) - digamma(a.sum(-1, /*keepdim=*/true));
  return at_least_zero(log_beta(b) - log_beta(a) + ((a - b) * mean_logs).sum(-1));
}

Tensor divergence(const Poisson& p, const Poisson& q) {
  return at_least_zero(xlogy(p.rate(), p.rate()) - xlogy(p.rate(), q.rate()) + (q.rate() - p.rate()));
}

Tensor divergence(const MultivariateNormal& p, const MultivariateNormal& q) {
  const Tensor spread =
      linalg_solve_triangular(q.scale_tril(), p.scale_tril(), /*upper=*/false).square().sum({-2, -1});
  const Tensor shift = squared_mahalanobis(q.scale_tril(), p.mean() - q.mean());
  return at_least_zero(half_log_det(q.scale_tril()) - half_log_det(p.scale_tril()) +
                       0.5 * (spread - p.event_shape()[0] + shift));
}

Tensor divergence(const Independent& p, const Independent& q) {
  return sum_of_last(kl_divergence(p.base_dist(), q.base_dist()), p.reinterpreted_batch_ndims());
}

// Undefined unless the distributions are of these kinds.
template <class P, class Q = P>
Tensor try_as(const Distribution& p, const Distribution& q) {
  const auto* const first = dynamic_cast<const P*>(&p);
  const auto* const second = dynamic_cast<const Q*>(&q);
  return first != nullptr && second != nullptr ? divergence(*first, *second) : Tensor();
}

constexpr std::array kPairs = {try_as<Normal>,
                               try_as<Categorical>,
                               try_as<Bernoulli>,
                               try_as<Independent>,
                               try_as<MultivariateNormal>,
                               try_as<OneHotCategorical>,
                               try_as<Beta>,
                               try_as<Dirichlet>,
                               try_as<Gamma>,
                               try_as<Exponential>,
                               try_as<Laplace>,
                               try_as<LogNormal>,
                               try_as<Poisson>,
                               try_as<Uniform>,
                               try_as<Uniform, Normal>};

}  // namespace

Tensor kl_divergence(const Distribution& p, const Distribution& q) {
  if (p.event_shape() != q.event_shape())
    fail("kl_divergence", "expected one event shape, got ", p.event_shape(), " and ", q.event_shape());
  for (const auto formula : kPairs) {
    if (Tensor result = formula(p, q); result.defined()) return result;
  }
  fail("kl_divergence", "there is no formula for ", p.name(), " and ", q.name(),
       "; estimate it as the mean of p.log_prob(x) - q.log_prob(x) over samples of p");
}

}  // namespace eagre::distributions
