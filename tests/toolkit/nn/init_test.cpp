#include <cmath>
#include <numbers>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace eagre::nn::init;

TEST_CASE("random initialisers have the promised deviation") {
  manual_seed(1);
  // The fans are 160 and 400.
  const auto weight = [] { return nn::Parameter(empty({100, 40, 2, 2})); };
  const std::vector<std::pair<Tensor, double>> rows = {
      {uniform_(weight(), -3, 3), std::numbers::sqrt3},
      {normal_(weight(), 0, 2), 2},
      {trunc_normal_(weight(), 0, 1, -1, 1), 0.53956},
      {xavier_uniform_(weight(), 2), 2 * std::sqrt(2.0 / 560)},
      {xavier_normal_(weight()), std::sqrt(2.0 / 560)},
      {kaiming_uniform_(weight(), {.a = 1}), std::sqrt(1.0 / 160)},
      {kaiming_normal_(weight(), {.mode = "fan_out", .nonlinearity = "relu"}), std::sqrt(2.0 / 400)}};
  for (const auto& [filled, deviation] : rows) {
    CHECK(filled.square().mean().sqrt().item<double>() == Approx(deviation).epsilon(0.03));
    CHECK(filled.is_leaf());
  }
}

TEST_CASE("trunc_normal_ has its distribution in a far tail") {
  const auto density = [](double x) {
    return std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  };
  for (const auto& [low, high] : {std::pair{2.5, 9.0}, {3.5, 3.75}, {10, 11}, {30, INFINITY}}) {
    const double mass = (std::erfc(low / std::numbers::sqrt2) - std::erfc(high / std::numbers::sqrt2)) / 2;
    const double excess = (density(low) - density(high)) / mass - low;
    const Tensor above = trunc_normal_(empty(20'000), 1, 2, 1 + 2 * low, 1 + 2 * high);
    const Tensor below = trunc_normal_(empty(20'000), 0, 1, -high, -low);
    CHECK((above.mean().item<double>() - 1) / 2 - low == Approx(excess).epsilon(0.03));
    CHECK(-below.mean().item<double>() - low == Approx(excess).epsilon(0.03));
  }
}

TEST_CASE("orthogonal_ makes the shorter side orthonormal") {
  const Tensor wide = orthogonal_(empty({3, 2, 4}), 2).flatten(1), tall = orthogonal_(empty({8, 3}));
  CHECK(allclose(wide.mm(wide.t()), 4 * eye(3), 0, 1e-5));
  CHECK(allclose(tall.t().mm(tall), eye(3), 0, 1e-5));
}

TEST_CASE("eye_ and dirac_ make layers that change nothing") {
  const Tensor x = randn({1, 4, 5});
  CHECK(allclose(linear(x, eye_(empty({5, 5})), zeros_(empty(5))), x));
  CHECK(allclose(conv1d(x, dirac_(empty({4, 2, 3}), 2), {}, 1, 1, 1, 2), x));
  CHECK(ones_(empty(2)).equal(ones(2)));
}

TEST_CASE("initialisers refuse what has no fan or gain") {
  CHECK_THROWS_WITH(xavier_normal_(empty(3)), ContainsSubstring("at least 2 dims"));
  CHECK_THROWS_WITH(kaiming_normal_(empty({2, 2}), {.mode = "fan"}), ContainsSubstring("fan_out"));
  CHECK_THROWS_WITH(trunc_normal_(empty(3, kInt64)), ContainsSubstring("floating-point"));
  CHECK_THROWS_WITH(calculate_gain("swish"), ContainsSubstring("swish"));
}
