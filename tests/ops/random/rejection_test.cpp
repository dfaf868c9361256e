// The samplers that take a parameter for each element. The seeds are fixed, and each bound is one that a
// right sampler exceeds for fewer than one seed in ten thousand.
#include <algorithm>
#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

constexpr int64_t kSamples = kIsSanitized ? 1000 : 20'000;

// The chance that a gamma draw of concentration `a` is below `x`.
long double gamma_below(long double a, long double x) {
  long double sum = 1, term = 1;
  for (int n = 1; term > 1e-20L * sum; ++n) sum += term *= x / (a + n);
  return sum * std::exp(a * std::log(x) - x - std::lgamma(a + 1));
}

// Kolmogorov and Smirnov's statistic, at a hundred of the samples.
double gap_from(const Tensor& samples, const std::function<long double(double)>& at_most) {
  Numbers sorted = numbers(samples);
  std::ranges::sort(sorted);
  double gap = 0;
  for (size_t i = 0; i < sorted.size(); i += sorted.size() / 100) {
    const auto seen = static_cast<double>(std::ranges::upper_bound(sorted, sorted[i]) - sorted.begin());
    gap = std::max(gap, std::abs(static_cast<double>(at_most(sorted[i])) - seen / kSamples));
  }
  return gap * std::sqrt(kSamples);
}

}  // namespace

TEST_CASE("standard_gamma and poisson have their distributions", "[long]") {
  const double parameter = GENERATE(0.2, 1.0, 3.7, 9.9, 10.0, 64.0, 2500.0);
  INFO(parameter);
  const Tensor parameters = full(kSamples, parameter, kFloat64);
  for (const Dtype dtype : {kFloat32, kFloat64})
    CHECK(gap_from(standard_gamma(parameters.to(dtype)),
                   [=](double x) { return gamma_below(parameter, x); }) < 2.3);
  CHECK(gap_from(poisson(parameters), [=](double count) { return 1 - gamma_below(count + 1, parameter); }) <
        2.3);
}

TEST_CASE("poisson keeps its spread at a huge rate, and gives zero at a rate of zero") {
  const Tensor scores = (poisson(full(kSamples, 1e15, kFloat64)) - 1e15) / std::sqrt(1e15);
  CHECK(gap_from(scores, [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }) < 2.3);
  CHECK(numbers(poisson(zeros(2))) == Numbers{0, 0});
}

TEST_CASE("a gamma draw moves with its concentration so as to keep its quantile") {
  const Dtype dtype = GENERATE(kFloat32, kFloat64);
  for (const double a : {0.125, 1.0, 2.5, 40.0, 999.0, 1000.0, 2e6}) {
    const Tensor concentrations = full(a > 1e4 ? 4 : 100, a, dtype).requires_grad_();
    const Tensor draws = standard_gamma(concentrations);
    Numbers expected = numbers(draws);
    for (double& x : expected) {
      const long double step = 1e-5L * std::min(a, 10 * std::sqrt(a));
      const long double density = std::exp((a - 1.0L) * std::log(x + 0.0L) - x - std::lgamma(a + 0.0L));
      x = static_cast<double>((gamma_below(a - step, x) - gamma_below(a + step, x)) / (2 * step * density));
    }
    INFO(a);
    CHECK(allclose(autograd::grad(draws.sum(), concentrations)[0].to(kFloat64), tensor(expected),
                   dtype == kFloat32 ? 2e-5 : 1e-6, 0));
  }
}

TEST_CASE("these samplers depend on neither threads, strides nor tracing") {
  for (Tensor (*const sampler)(const Tensor&) : {poisson, standard_gamma}) {
    const Tensor parameters = rand({40, 50}) * 30 + 0.1;
    const auto drawn = [](const auto& draw, const Tensor& given, int threads) {
      const ThreadCount count(threads);
      manual_seed(2);
      return draw(given);
    };
    const auto function = [sampler](const Tensor& given) { return sampler(given); };
    const Tensor expected = drawn(function, parameters, 1);
    CHECK(equal(drawn(function, parameters.t().contiguous().t(), 3), expected));
    CHECK(equal(drawn(jit(function), parameters, 1), expected));
    CHECK(equal(drawn(vmap(function, {.randomness = Randomness::Different}), parameters, 1), expected));
    CHECK(sampler(ones({0, 2})).numel() == 0);
    CHECK_THROWS_WITH(sampler(tensor({1.0, -1.0})), ContainsSubstring("got -1"));
    CHECK_THROWS_AS(sampler(full(1, NAN)), Error);
    CHECK_THROWS_AS(sampler(ones(1, kInt64)), Error);
  }
}

TEST_CASE("the second derivative of a gamma draw is refused, not dropped") {
  const Tensor a = ones(2, requires_grad());
  const Tensor slope = autograd::grad(standard_gamma(a).sum(), a, {}, true, true)[0];
  CHECK_THROWS_WITH(slope.sum().backward(), ContainsSubstring("no second derivative"));
}
