// The distributions' samples against their formulas. The seeds are fixed, and a mean may miss by five of its
// standard errors.
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"
#include "toolkit/nn/is_close.hpp"

using namespace eagre;
using namespace eagre::distributions;

namespace {

using In = const Tensor&;

constexpr int64_t kSamples = 2000;

// Each makes a batch of distributions from positive numbers of shape `[..., 2]`.
struct Family {
  AnyDistribution (*make)(In);
  bool has_entropy = true, has_divergence = true, has_cdf = false;
};

Tensor head(In p) { return p.select(-1, 0); }
Tensor tail(In p) { return p.select(-1, 1); }
Tensor covariance_of(In p) { return p.diag_embed() + 0.5; }

const std::vector<Family> kFamilies = {
    {[](In p) -> AnyDistribution { return Laplace(head(p), tail(p)); }, true, true, true},
    {[](In p) -> AnyDistribution { return StudentT(head(p) + 9, head(p), tail(p)); }, true, false},
    {[](In p) -> AnyDistribution { return Exponential(p); }, true, true, true},
    {[](In p) -> AnyDistribution { return Gamma(head(p), tail(p)); }},
    {[](In p) -> AnyDistribution { return Beta(head(p), tail(p)); }},
    {[](In p) -> AnyDistribution { return LogNormal(head(p), tail(p) / 8); }, true, true, true},
    {[](In p) -> AnyDistribution {
      return Dirichlet(cat({p, p + 1}, -1));
    }},
    {[](In p) -> AnyDistribution { return MultivariateNormal(p, {.covariance_matrix = covariance_of(p)}); }},
    {[](In p) -> AnyDistribution { return MultivariateNormal(p, {.precision_matrix = covariance_of(p)}); }},
    {[](In p) -> AnyDistribution {
      return MultivariateNormal(p, {.scale_tril = tensor({{2, 0}, {1, 3}}, p.dtype())});
    }},
    {[](In p) -> AnyDistribution { return Independent(Normal(p, p), 1); }},
    {[](In p) -> AnyDistribution { return Poisson(p * 6); }, false},
    {[](In p) -> AnyDistribution { return OneHotCategorical({.probs = p}); }},
    {[](In p) -> AnyDistribution { return MixtureSameFamily(Categorical({.probs = p}), Normal(p * 3, p)); },
     false, false, true},
    {[](In p) -> AnyDistribution {
       return MixtureSameFamily(Categorical({.probs = tensor({1, 3}, p.dtype())}),
                                Dirichlet(covariance_of(p)));
     },
     false, false},
};

Tensor parameters() { return tensor({{0.6, 2.0}, {2.5, 1.2}}, kFloat64); }

bool averages(In samples, In expected) {
  const Tensor error = samples.std(0) / std::sqrt(samples.size(0));
  return samples.sizes().slice(1) == expected.sizes() &&
         ((samples.mean(0) - expected).abs() <= 5 * error + 1e-9).all().item<bool>();
}

}  // namespace

TEST_CASE("samples bear out the moments, entropy, divergence and cdf") {
  for (const Family& family : kFamilies) {
    const AnyDistribution p = family.make(parameters()), q = family.make(parameters() + 0.4);
    INFO(p->name());
    const Tensor x = p->sample(kSamples);
    CHECK(averages(x, p->mean()));
    CHECK(averages((x - p->mean()).square(), p->variance()));
    if (family.has_entropy) CHECK(averages(-p->log_prob(x), p->entropy()));
    if (family.has_divergence) CHECK(averages(p->log_prob(x) - q->log_prob(x), kl_divergence(*p, *q)));
    if (family.has_cdf) CHECK(averages(p->cdf(x).square(), full(p->batch_shape(), 1.0 / 3, kFloat64)));
    CHECK(p->log_prob(p->sample({3, 0})).sizes().slice(2) == p->batch_shape());
  }
}

TEST_CASE("the gradients of rsample, or else of log_prob, are those of the moments") {
  for (const Family& family : kFamilies) {
    // Each sample has its own copy of the parameters, and so its own gradient.
    const Tensor each = parameters().repeat({kSamples, 1, 1}).requires_grad_(),
                 shared = parameters().requires_grad_();
    const AnyDistribution many = family.make(each), one = family.make(shared);
    INFO(one->name());
    const Tensor weights = arange(1, one->mean().size(-1) + 1);
    Tensor estimate;
    if (many->has_rsample()) {
      estimate = many->rsample().square() * weights;
    } else {
      CHECK_THROWS_WITH(many->rsample(), ContainsSubstring("no gradient can flow"));
      const Tensor x = many->sample(), log_density = many->log_prob(x);
      estimate =
          x.square() * weights * (many->event_shape().empty() ? log_density : log_density.unsqueeze(-1));
    }
    const Tensor exact = (one->variance() + one->mean().square()) * weights;
    CHECK(averages(autograd::grad(estimate.sum(), each)[0], autograd::grad(exact.sum(), shared)[0]));
  }
}

TEST_CASE("densities are the same under jit and vmap") {
  const Tensor p = parameters().to(kFloat32).requires_grad_();
  for (const Family& family : kFamilies) {
    INFO(family.make(p)->name());
    const auto log_prob = [&](In given, In value) { return family.make(given)->log_prob(value); };
    const Tensor x = family.make(p)->sample(), expected = log_prob(p, x);
    const Tensor slope = autograd::grad(expected.sum(), p)[0];
    for (const Tensor& traced : {jit(log_prob)(p, x), vmap(log_prob)(p, x)}) {
      CHECK(is_close(traced, expected));
      CHECK(is_close(autograd::grad(traced.sum(), p)[0], slope));
    }
  }
}

TEST_CASE("icdf undoes cdf") {
  const Tensor chances = tensor({1e-6, 0.3, 0.5, 0.99});
  for (const AnyDistribution& p : std::vector<AnyDistribution>{Normal(1, 2), Uniform(0, 2), Laplace(1, 2),
                                                               Exponential(3), LogNormal(1, 2)})
    CHECK(allclose(p->cdf(p->icdf(chances)), chances, 1e-4, 0));
}

TEST_CASE("samples of tiny concentrations lie within the support") {
  for (const AnyDistribution& p :
       std::vector<AnyDistribution>{Gamma(1e-3, 50), Beta(1e-3, 1e-3), Dirichlet(full(3, 1e-3))})
    CHECK(p->log_prob(p->sample(kSamples)).isfinite().all().item<bool>());
  CHECK(averages(Beta(1e-3, 3e-3).sample(kSamples), tensor(0.25)));
}

TEST_CASE("a transformed distribution changes the volume, and tanh stays exact where it rounds to one") {
  const Tensor x = tensor({0.2, 3.0});
  CHECK(is_close(TransformedDistribution(Normal(0, 1), {AffineTransform(1, -2), ExpTransform()}).log_prob(x),
                 LogNormal(1, 2).log_prob(x)));
  const Independent noise(Normal(zeros(2), 0.5), 1);
  for (const Transform& transform : std::vector<Transform>{
           SigmoidTransform(), SoftplusTransform(), TanhTransform(), AffineTransform(ones({3, 2}), x)}) {
    const TransformedDistribution changed(noise, {transform});
    const auto [sample, log_density] = changed.rsample_with_log_prob(5);
    CHECK(is_close(changed.log_prob(sample), log_density));
    const Tensor at = x.clone().requires_grad_(), image = transform(at);
    const Tensor slope = autograd::grad(image.sum(), at)[0] / (image.numel() / 2);
    CHECK(allclose(transform.log_abs_det_jacobian(at, image), slope.log(), 1e-4, 1e-5));
  }

  const Tensor loc = full(1, 30.0, requires_grad());
  const TransformedDistribution squashed(Normal(loc, 1e-3), {TanhTransform()});
  const auto [action, log_density] = squashed.rsample_with_log_prob(100);
  CHECK(averages(log_density, 60 - std::log(4) - Normal(loc, 1e-3).entropy()));
  CHECK(is_close(autograd::grad(log_density.mean(), loc)[0], full(1, 2.0)));
  CHECK(squashed.log_prob(action).isfinite().all().item<bool>());
}

TEST_CASE("the distributions refuse what lies outside their domains") {
  const Tensor origin = zeros(2);
  const std::vector<std::pair<std::function<void()>, std::string>> refusals = {
      {[] { Gamma(0, 1).mean(); }, "positive concentration"},
      {[] { Beta(1, 1).log_prob(tensor(1.5)); }, "from 0 to 1, got 1.5"},
      {[] { Poisson(1).log_prob(tensor(0.5)); }, "whole number"},
      {[] { Poisson(1).entropy(); }, "no formula for entropy"},
      {[] { Dirichlet(ones(2)).log_prob(ones(2)); }, "add up to 1"},
      {[] { OneHotCategorical({.probs = ones(2)}).log_prob(ones(2)); }, "a single 1"},
      {[&] { MultivariateNormal(origin, {}).mean(); }, "expected one of"},
      {[&] {
         MultivariateNormal(origin, {.covariance_matrix = eye(2) + ones({2, 2}).tril()}).mean();
       },
       "symmetric"},
      {[&] { MultivariateNormal(origin, {.covariance_matrix = -eye(2)}).mean(); }, "positive"},
      {[&] {
         MultivariateNormal(origin, {.scale_tril = ones({2, 2})}).mean();
       },
       "lower triangle"},
      {[&] { MultivariateNormal(origin, {.scale_tril = eye(2)}).log_prob(ones(1)); }, "ends in [2]"},
      {[&] { Independent(Normal(origin, 1), 2).mean(); }, "cannot take 2 dims"},
      {[&] { MixtureSameFamily(Categorical({.logits = ones(3)}), Normal(origin, 1)).mean(); },
       "batch shape [2]"},
      {[] { TransformedDistribution(Normal(0, 1), {TanhTransform()}).log_prob(tensor(2.0)); },
       "from -1 to 1"},
      {[] { kl_divergence(Gamma(1, 1), Normal(0, 1)); }, "no formula for Gamma and Normal"},
  };
  for (const auto& [call, message] : refusals) CHECK_THROWS_WITH(call(), ContainsSubstring(message));
}
