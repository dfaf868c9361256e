#include <cmath>
#include <numbers>

#include "core/dispatch.hpp"
#include "eagre/ops/random.hpp"
#include "ops/batching.hpp"
#include "ops/precision.hpp"
#include "ops/random/element_stream.hpp"

namespace eagre {
namespace ops {
namespace {

constexpr std::string_view kName = "poisson";
// The least rate for which the constants of `by_rejection` hold.
constexpr double kLeastRejectionRate = 10;

double by_inversion(double rate, ElementStream& stream) {
  double count = 0, chance = std::exp(-rate);
  // Rounding can leave a remainder that no count uses up, so the search also ends where the terms vanish.
  double rest = stream.unit() - chance;
  while (rest > 0 && chance > 0x1p-60) {
    chance *= rate / ++count;
    rest -= chance;
  }
  return count;
}

double log_chance_of(double count, double rate) {
  // From here on two terms of Stirling's series are exact, and the plain formula begins to cancel.
  constexpr double kLeastStirlingCount = 1000;
  if (count < kLeastStirlingCount) {
    int sign = 0;
    return count * std::log(rate) - rate - ::lgamma_r(count + 1, &sign);
  }
  return count - rate - count * std::log1p((count - rate) / rate) -
         std::log(2 * std::numbers::pi * count) / 2 - 1 / (12 * count);
}

// Hörmann's transformed rejection with a squeeze (1993), in the paper's letters.
double by_rejection(double rate, ElementStream& stream) {
  const double b = 0.931 + 2.53 * std::sqrt(rate), a = -0.059 + 0.02483 * b;
  for (;;) {
    const double u = stream.unit() - 0.5, v = stream.unit(), margin = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || (margin < 0.013 && v > margin)) continue;
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(v * hat) <= log_chance_of(count, rate)) return count;
  }
}

double draw_count(double rate, ElementStream stream) {
  if (!(rate >= 0 && std::isfinite(rate))) fail(kName, "expected finite rates of at least 0, got ", rate);
  return rate < kLeastRejectionRate ? by_inversion(rate, stream) : by_rejection(rate, stream);
}

struct Poisson final : Primitive {
  constexpr Poisson() : Primitive(kName, {.rule = Rule::None, .random = true}) {}

  void compute(const Call& call, Outputs outputs) const override {
    core::visit_float(kName, outputs[0].dtype(),
                      [&]<class T>() { sample_each<T>(outputs[0], call.inputs[0], draw_count); });
  }
  bool batch(Batching& batching) const override {
    return !batching.shares_draws && batching.over_leading_dim();
  }
};

}  // namespace
}  // namespace ops

Tensor poisson(const Tensor& self) {
  if (auto wide = ops::through_float32(poisson, self)) return *wide;
  return ops::apply<ops::Poisson>({}, self);
}

}  // namespace eagre
