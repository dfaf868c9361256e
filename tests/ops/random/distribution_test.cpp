// The seeds are fixed. Each bound is one that a right sampler exceeds for fewer than one seed in ten
// thousand.
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>

#include "core/random.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

constexpr int64_t kSamples = kIsSanitized ? 4001 : 40'001;

// The Kolmogorov-Smirnov test against a distribution function.
void check_distribution(const Tensor& samples, const std::function<double(double)>& below) {
  Numbers sorted = numbers(samples);
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  double gap = 0;
  double seen = 0.5;
  for (const double sample : sorted) gap = std::max(gap, std::abs(below(sample) - seen++ / count));
  CHECK(gap * std::sqrt(count) < 2.3);
}

// Checks that only the given values occur, each about as often as its probability says.
void check_frequencies(const Tensor& samples, const std::map<double, double>& probabilities) {
  const Numbers values = numbers(samples);
  int64_t expected_values = 0;
  for (const auto& [value, probability] : probabilities) {
    const int64_t count = std::ranges::count(values, value);
    const double mean = probability * static_cast<double>(values.size());
    INFO("value " << value);
    CHECK(static_cast<double>(count) == Approx(mean).margin(4.5 * std::sqrt(mean * (1 - probability))));
    expected_values += count;
  }
  CHECK(expected_values == samples.numel());
}

auto uniform_between(double low, double high) {
  return [=](double x) { return (x - low) / (high - low); };
}

auto normal_around(double mean, double deviation) {
  return [=](double x) { return std::erfc((mean - x) / (deviation * std::numbers::sqrt2)) / 2; };
}

}  // namespace

TEST_CASE("real random numbers have their distributions", "[long]") {
  manual_seed(1);
  const Tensor like = empty(kSamples, GENERATE(kFloat32, kFloat64));
  check_distribution(rand_like(like), uniform_between(0, 1));
  check_distribution(like.uniform_(-2, 5), uniform_between(-2, 5));
  check_distribution(randn_like(like), normal_around(0, 1));
  check_distribution(like.normal_(3, 0.5), normal_around(3, 0.5));
  check_distribution(normal(full_like(like, -1), tensor({2.0})), normal_around(-1, 2));
  check_distribution(like.exponential_(4), [](double x) { return -std::expm1(-4 * x); });
}

TEST_CASE("normal numbers have tails, and are uncorrelated within a draw and between draws", "[long]") {
  manual_seed(2);
  constexpr int64_t kCount = 1'000'000 / kSlowdown;
  const Tensor x = randn(kCount);
  const double error = 4.5 / std::sqrt(kCount);
  CHECK((x * x * x * x).mean().item<double>() == Approx(3).margin(error * std::sqrt(96)));
  CHECK(std::abs((x * randn(kCount)).mean().item<double>()) < error);
  for (const int64_t lag : {1, 2, 4, 32, 64}) {
    const Tensor products = x.slice(0, lag) * x.slice(0, 0, -lag);
    CHECK(std::abs(products.mean().item<double>()) < error);
    CHECK((products * products).mean().item<double>() == Approx(1).margin(error * std::sqrt(12)));
  }
}

TEST_CASE("a uniform number never reaches its upper bound") {
  manual_seed(3);
  check_frequencies(empty(kSamples).uniform_(1, std::nextafter(1.0F, 2.0F)), {{1, 1}});
}

TEST_CASE("the rarest bits give neither an impossible value nor a short tail") {
  constexpr RandomState kZeros{.counter = 33008474}, kOnes{.counter = 50893511};
  static_assert(core::random_block(kZeros, 0)[0] < 0x100 && core::random_block(kOnes, 0)[0] == 0xFFFFFFF3);
  const auto from = [](RandomState state, Tensor (*draw)()) {
    set_rng_state(state);
    return draw().item<double>();
  };
  CHECK(from(kZeros, [] { return rand(1); }) == 0);
  CHECK(from(kZeros, []() -> Tensor { return empty(1).exponential_(); }) > 0);
  CHECK(from(kZeros, [] { return randn(1); }) != 0);
  CHECK(from(kZeros, [] { return bernoulli(ones(1), 1e-12); }) == 0);
  CHECK(from(kZeros, [] { return bernoulli(full(1, 1e-12)); }) == 0);
  CHECK(from(kOnes, [] { return bernoulli(ones(1), 1 - 1e-12); }) == 1);
  // These two share a radius.
  CHECK(from(kOnes, [] { return randn(64).view({2, 32}).select(1, 0).norm(); }) > 6.2);
  CHECK(empty(100).exponential_(1e300).min().item<double>() > 0);
}

TEST_CASE("small chances come up as often as they should") {
  check_frequencies(bernoulli(ones(kSamples), 0.005), {{0, 0.995}, {1, 0.005}});
  const Tensor weights = tensor({1e300, 1e-310, 3e-310}, kFloat64);
  check_frequencies(multinomial(weights.expand({4000, 3}), 2).select(1, 1), {{1, 0.25}, {2, 0.75}});
}

TEST_CASE("whole numbers are uniform, also over a range that does not divide the random bits") {
  manual_seed(4);
  check_frequencies(randint(-1, 2, kSamples), {{-1, 1 / 3.0}, {0, 1 / 3.0}, {1, 1 / 3.0}});
  check_frequencies(empty(kSamples, kUInt8).random_(254, 256), {{254, 0.5}, {255, 0.5}});
  constexpr int64_t kWide = 3 * (int64_t{1} << 61U);
  check_distribution(randint(-kWide, kWide, kSamples), uniform_between(-kWide, kWide));
}

TEST_CASE("every permutation is equally likely", "[long]") {
  manual_seed(5);
  Numbers codes;
  for (int i = 0; i < 3000; ++i) {
    const Numbers order = numbers(randperm(3));
    codes.push_back(100 * order[0] + 10 * order[1] + order[2]);
  }
  constexpr double kEach = 1 / 6.0;
  check_frequencies(tensor(codes),
                    {{12, kEach}, {21, kEach}, {102, kEach}, {120, kEach}, {201, kEach}, {210, kEach}});
  Numbers large = numbers(randperm(kSamples));
  std::ranges::sort(large);
  CHECK(large == numbers(arange(kSamples)));
  CHECK(randperm(0).numel() == 0);
}

TEST_CASE("coin flips and dropout come up as often as they should") {
  manual_seed(6);
  const Tensor x = full(kSamples, 0.75, GENERATE(kFloat32, kFloat64));
  check_frequencies(bernoulli(x), {{0, 0.25}, {1, 0.75}});
  check_frequencies(bernoulli(x, 1), {{1, 1}});
  check_frequencies(empty(kSamples, kBool).bernoulli_(0.1), {{0, 0.9}, {1, 0.1}});
  check_frequencies(dropout(x, 0.75), {{0, 0.75}, {3, 0.25}});
  check_frequencies(dropout(x, 1), {{0, 1}});
}

TEST_CASE("dropout2d keeps or drops whole channels") {
  manual_seed(7);
  check_frequencies(dropout2d(ones({100, 50, 2, 3}), 0.75).sum({2, 3}), {{0, 0.75}, {24, 0.25}});
}

TEST_CASE("multinomial follows its weights, and never picks one of zero") {
  manual_seed(8);
  const Tensor weights = tensor({0.0, 1.0, 0.0, 3.0, 4.0, 0.0});
  const std::map<double, double> first = {{1, 0.125}, {3, 0.375}, {4, 0.5}};
  check_frequencies(multinomial(weights, kSamples, true), first);

  const Tensor distinct = multinomial(weights.expand({10'000, 6}), 3);
  check_frequencies(distinct.sum(1), {{8, 1}});
  check_frequencies(distinct.select(1, 0), first);
  check_frequencies(distinct.select(1, 1), {{1, 0.2}, {3, 3 / 56.0 + 0.375}, {4, 1 / 14.0 + 0.3}});
}

TEST_CASE("gumbel_softmax of float16 keeps its noise in float32, where none rounds to zero") {
  const auto draw = [](Dtype dtype) {
    manual_seed(9);
    return gumbel_softmax(zeros({100, 4}, dtype));
  };
  CHECK(equal(draw(kFloat16), draw(kFloat32).to(kFloat16)));
}

TEST_CASE("a positive draw does not round to zero in 16 bits") {
  for (const Dtype dtype : {kFloat16, kBFloat16}) {
    CHECK(empty(100, dtype).exponential_(1e300).min().item<double>() > 0);
    CHECK(standard_gamma(full(100, 0.01, dtype)).min().item<double>() > 0);
  }
}
