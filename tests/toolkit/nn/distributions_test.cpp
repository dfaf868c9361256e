#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"
#include "toolkit/nn/is_close.hpp"

using namespace eagre;
using namespace eagre::distributions;
using testing::Numbers;
using testing::numbers;
using testing::Sizes;

namespace {

// Samples from `p` must bear out its entropy and its divergence from `q`.
template <class P, class Q>
Tensor checked_samples(const P& p, const Q& q) {
  manual_seed(1);
  Tensor samples = p.sample(40000);
  CHECK(allclose(-p.log_prob(samples).mean(0), p.entropy(), 0, 0.02));
  CHECK(allclose((p.log_prob(samples) - q.log_prob(samples)).mean(0), kl_divergence(p, q), 0, 0.02));
  CHECK(p.sample({2, 3}).sizes().vec() == Sizes{2, 3, 2});
  return samples;
}

template <class P, class Q>
void check_moments(const P& p, const Q& q) {
  const Tensor samples = checked_samples(p, q);
  CHECK(allclose(samples.mean(0), p.mean(), 0, 0.03));
  CHECK(allclose(samples.var(0), p.variance(), 0.03));
}

}  // namespace

TEST_CASE("samples agree with moments, entropies and divergences") {
  check_moments(Normal(tensor({-1.0, 0.5}), 1.5), Normal(0, 2));
  check_moments(Uniform(tensor({-1.0, 0.5}), 2), Uniform(-2, 3));
  check_moments(Uniform(tensor({-1.0, 0.5}), 2), Normal(1, 2));
  check_moments(Bernoulli({.probs = tensor({0.2, 0.7})}), Bernoulli({.logits = tensor(0.3)}));
  const Categorical choice({.probs = tensor({{1.0, 3.0, 0.0}, {2.0, 1.0, 1.0}})});
  const Tensor classes = checked_samples(choice, Categorical({.logits = tensor({0.1, 0.2, 0.3})}));
  CHECK(allclose(one_hot(classes, 3).to(kFloat32).mean(0), tensor({{0.25, 0.75, 0.0}, {0.5, 0.25, 0.25}}), 0,
                 0.01));
}

TEST_CASE("densities have their textbook values") {
  CHECK(is_close(Normal(1, 2).log_prob(tensor(3.0)).exp(), tensor(0.1209854)));
  CHECK(is_close(Normal(1, 2).cdf(tensor(3.0)), tensor(0.8413447)));
  CHECK(is_close(Uniform(1, 5).log_prob(tensor({1.0, 5.0})).exp(), tensor({0.25, 0.0})));
  CHECK(is_close(Bernoulli({.probs = tensor(0.2)}).log_prob(tensor({0, 1})).exp(), tensor({0.8, 0.2})));
  CHECK(Normal(zeros(1, kFloat64), 1).sample().dtype() == kFloat64);
}

TEST_CASE("gradients flow through rsample and not through sample") {
  const Tensor loc = zeros(3, requires_grad()), scale = ones(3, requires_grad());
  CHECK_FALSE(Normal(loc, scale).sample().requires_grad());
  CHECK_FALSE(Uniform(loc, scale).sample().requires_grad());
  for (const Tensor& draw : {Normal(loc, scale).rsample(), Uniform(loc, scale).rsample()})
    CHECK(is_close(autograd::grad(draw.sum(), scale)[0], draw));
}

TEST_CASE("a class that is ruled out is never drawn and poisons nothing") {
  const Tensor scores = tensor({0.0, 1.0, 2.0}, requires_grad());
  const Categorical masked({.logits = scores.masked_fill(tensor({false, false, true}), -INFINITY)});
  const Categorical open({.logits = zeros(3)});
  CHECK(masked.sample(1000).max().item<int>() == 1);
  const Tensor loss = masked.entropy() + 2 * kl_divergence(masked, open) + masked.log_prob(masked.mode());
  loss.backward();
  CHECK(loss.isfinite().item<bool>());
  CHECK(scores.grad().isfinite().all().item<bool>());
  CHECK(numbers(kl_divergence(open, masked)) == Numbers{INFINITY});
  CHECK(numbers(kl_divergence(Uniform(0, 2), Uniform(0, 1))) == Numbers{INFINITY});
  CHECK(Bernoulli({.probs = tensor({0.0, 1.0})}).entropy().max().item<double>() < 1e-6);
}

TEST_CASE("distributions refuse parameters and values outside their domain") {
  CHECK_THROWS_WITH(Normal(0, tensor({1.0, -2.0})), ContainsSubstring("positive scale, got -2"));
  CHECK_THROWS_WITH(Normal(NAN, 1), ContainsSubstring("loc"));
  CHECK_THROWS_WITH(Uniform(1, 1), ContainsSubstring("below high"));
  CHECK_THROWS_WITH(Bernoulli({.probs = tensor(1.5)}), ContainsSubstring("1.5"));
  CHECK_THROWS_WITH(Categorical(Odds{}), ContainsSubstring("either probs or logits"));
  CHECK_THROWS_WITH(Categorical({.probs = zeros(2)}), ContainsSubstring("positive sum"));
  CHECK_THROWS_WITH(Categorical({.logits = tensor({0.0, NAN})}), ContainsSubstring("NaN"));
}

TEST_CASE("log_prob refuses a value outside the support, also under jit and vmap") {
  using In = const Tensor&;
  struct Row {
    Tensor (*log_prob)(In parameter, In value);
    Numbers outside;
  };
  const std::vector<Row> rows = {
      {[](In p, In x) { return Normal(0, p).log_prob(x); }, {NAN}},
      {[](In p, In x) { return Uniform(p, 2).log_prob(x); }, {0, 3, NAN}},
      {[](In p, In x) { return Bernoulli({.probs = p}).log_prob(x); }, {5, -1, 0.5}},
      {[](In p, In x) { return Categorical({.probs = p}).log_prob(x); }, {2, -1, 0.5}}};
  const Tensor p = tensor({0.25, 0.75}, requires_grad()), inside = ones(2);
  for (const Row& row : rows) {
    const auto compiled = jit(row.log_prob);
    const auto mapped = [&](In x) { return vmap(row.log_prob)(stack({p, p}), stack({inside, x})); };
    const Tensor expected = row.log_prob(p, inside);
    const Tensor slope = autograd::grad(expected.sum(), p)[0];
    for (const Tensor& traced : {compiled(p, inside), mapped(inside)[1]}) {
      CHECK(is_close(traced, expected));
      CHECK(is_close(autograd::grad(traced.sum(), p)[0], slope));
    }
    CHECK_THROWS_WITH(compiled(-p * 8 + 4, inside), ContainsSubstring("expected"));
    for (const double value : row.outside) {
      const Tensor x = tensor({1.0, value});
      CHECK_THROWS_WITH(row.log_prob(p, x), ContainsSubstring("log_prob: expected"));
      CHECK_THROWS_WITH(compiled(p, x), ContainsSubstring("log_prob: expected"));
      CHECK_THROWS_WITH(mapped(x), ContainsSubstring("log_prob: expected"));
    }
    const int64_t traces = compiled.traces();
    compiled(p, inside);
    CHECK(compiled.traces() == traces);
  }
}

TEST_CASE("tiny probabilities and far tails keep their values") {
  const auto is = [](const Tensor& actual, double expected) {
    return std::abs(actual.item<double>() / expected - 1) < 1e-4;
  };
  const Tensor tiny = tensor(1e-20, requires_grad());
  const Tensor log_prob = Bernoulli({.probs = tiny}).log_prob(tensor(1));
  CHECK(is(log_prob, std::log(1e-20)));
  CHECK(is(autograd::grad(log_prob, tiny)[0], 1e20));
  CHECK(is(Bernoulli({.probs = tiny}).log_prob(tensor(0)), -1e-20));
  CHECK(is(Bernoulli({.logits = tensor(30.0)}).variance(), std::exp(-30)));
  CHECK(is(Bernoulli({.logits = tensor(30.0)}).entropy(), 31 * std::exp(-30)));
  CHECK(is(Categorical({.probs = tensor({1e-30, 3e38, 3e38})}).log_prob(tensor(0)), std::log(1e-30 / 6e38)));
  CHECK(is(kl_divergence(Bernoulli({.logits = tensor(0.0)}), Bernoulli({.logits = tensor(200.0)})),
           100 - std::log(2)));
  CHECK(is(kl_divergence(Categorical({.logits = zeros(2)}), Categorical({.logits = tensor({0, -200.0})})),
           100 - std::log(2)));
  CHECK(is(kl_divergence(Normal(0, 1e-30), Normal(0, 1e30)), std::log(1e60) - 0.5));
  CHECK(is(kl_divergence(Normal(0, 1 + 0x1p-8), Normal(0, 1)), 0x1p-8 + 0x1p-17 - std::log1p(0x1p-8)));
  CHECK(is(kl_divergence(Uniform(-1e30, 1e30), Normal(0, 1e30)),
           kl_divergence(Uniform(-1, 1), Normal(0, 1)).item<double>()));
  CHECK(is(Uniform(-3e38, 3e38).entropy(), std::log(6e38)));
  CHECK(numbers(Bernoulli({.probs = tensor(0.0)}).log_prob(tensor({0, 1}))) == Numbers{0, -INFINITY});
}

TEST_CASE("divergences of near distributions are not negative") {
  const Tensor x = randn({1000, 5}), y = x + 1e-6 * randn({1000, 5});
  for (const Tensor& divergence : {kl_divergence(Normal(0, x.exp()), Normal(0, y.exp())),
                                   kl_divergence(Categorical({.logits = x}), Categorical({.logits = y})),
                                   kl_divergence(Bernoulli({.logits = x}), Bernoulli({.logits = y}))})
    CHECK(divergence.min().item<double>() >= 0);
}

TEST_CASE("a uniform sample lies in its interval, however narrow or wide") {
  for (const Uniform& uniform : {Uniform(1e7, 1e7 + 2), Uniform(-3e38, 3e38)})
    CHECK(uniform.log_prob(uniform.sample(1000)).isfinite().all().item<bool>());
}
