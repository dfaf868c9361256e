// Draws from gamma distributions. A draw `x` of concentration `a` moves with `a` so as to keep its quantile
// (Figurnov et al., 2018): its slope is the derivative of the upper tail by `a`, over the density.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/simd/polygamma.hpp"
#include "ops/batching.hpp"
#include "ops/precision.hpp"
#include "ops/random/element_stream.hpp"
#include "ops/random/sample.hpp"

namespace eagre {
namespace ops {
namespace {

constexpr std::string_view kName = "standard_gamma";

// In float32, nearly every draw then takes one block of the stream.
template <class T>
T unit(ElementStream& stream) {
  return static_cast<T>(std::is_same_v<T, float> ? stream.coarse_unit() : stream.unit());
}

// Marsaglia and Tsang's method (2000), for a concentration of at least one.
template <class T>
double by_rejection(double a, ElementStream& stream) {
  const double centre = a - 1.0 / 3, spread = 1 / std::sqrt(9 * centre);
  for (;;) {
    const T radius = std::sqrt(-2 * std::log(unit<T>(stream)));
    const double normal = radius * std::cos(std::numbers::pi_v<T> * unit<T>(stream));
    const double root = 1 + spread * normal, cube = root * root * root, square = normal * normal;
    if (root <= 0) continue;
    const T u = unit<T>(stream);
    if (u < 1 - 0.0331 * square * square || std::log(u) < square / 2 + centre * (1 - cube + std::log(cube)))
      return centre * cube;
  }
}

template <class T>
double draw_gamma(double a, ElementStream stream) {
  if (!(a > 0 && std::isfinite(a))) fail(kName, "expected finite, positive concentrations, got ", a);
  double x = by_rejection<T>(a < 1 ? a + 1 : a, stream);
  if (a < 1) x *= std::pow(unit<T>(stream), static_cast<T>(1 / a));
  // Zero is outside the support.
  return std::max<double>(x, std::numeric_limits<T>::min());
}

// The lower tail over the density is `x / a` times the sum of `x^n / ((a + 1) ... (a + n))`.
double slope_by_series(double a, double x, double tolerance) {
  double term = 1, sum = 1, last = a, harmonic = 0, weighted_sum = 0;
  while (term > tolerance) {
    const double share = 1 / ++last;
    term *= x * share;
    harmonic += share;
    sum += term;
    weighted_sum += term * harmonic;
  }
  // Digamma is cheaper at a large argument, and the harmonic sum leads back from there to `a + 1`.
  return x / a * (weighted_sum + sum * (kernels::polygamma(0, last + 1) - harmonic - std::log(x)));
}

// The upper tail over the density is `x` over Legendre's continued fraction. Steed's method sums the steps
// between its convergents, and each `_slope` is the derivative by `a`.
double slope_by_fraction(double a, double x, double tolerance) {
  double ratio = 1 / (x + 1 - a), ratio_slope = ratio * ratio;
  double step = ratio, step_slope = ratio_slope, sum = step, sum_slope = step_slope;
  for (int64_t level = 1; std::abs(step) + std::abs(step_slope) > tolerance * sum; ++level) {
    const auto n = static_cast<double>(level);
    const double carried = n * (n - a) * ratio, carried_slope = n * (n - a) * ratio_slope - n * ratio;
    ratio = 1 / (x + 2 * n + 1 - a - carried);
    ratio_slope = (1 + carried_slope) * ratio * ratio;
    step_slope = step_slope * carried * ratio + step * (carried_slope * ratio + carried * ratio_slope);
    step *= carried * ratio;
    sum += step;
    sum_slope += step_slope;
  }
  return x * (sum * (std::log(x) - kernels::polygamma(0, a)) + sum_slope);
}

// Two terms of Temme's expansion, which leave an error of about `a^-1.5 / 10` at likely draws.
double slope_by_expansion(double a, double x) {
  const double excess = (x - a) / a;
  return (excess == 0 ? 1 : x / a * std::log1p(excess) / excess) * (1 + 1 / (6 * a));
}

template <class T>
T slope_of_draw(double a, double x) {
  // The sums take a few times `sqrt(a)` terms.
  constexpr double kLeastExpanded = std::is_same_v<T, float> ? 1e3 : 1e6;
  constexpr double kTolerance = std::numeric_limits<T>::epsilon() / 2;
  if (a >= kLeastExpanded) return static_cast<T>(slope_by_expansion(a, x));
  // The fraction converges slowly near the mean, and the terms of the series cancel far above it.
  const bool is_far_above = x > a + 1 + 2 * std::sqrt(a + 1);
  return static_cast<T>(is_far_above ? slope_by_fraction(a, x, kTolerance)
                                     : slope_by_series(a, x, kTolerance));
}

// Inputs: the concentrations and the draws. The rule is late so that only a pass that needs it fails.
struct GammaSlope final : Primitive {
  constexpr GammaSlope() : Primitive("standard_gamma_gradient", {.rule = Rule::Late, .reads_inputs = 0}) {}

  void compute(const Call& call, Outputs outputs) const override {
    // A slope costs about as much as this many elements of a simple pass.
    constexpr int64_t kCost = 256;
    const Tensor a = row_major(call.inputs[0]), x = row_major(call.inputs[1]);
    core::allocate(outputs[0]);
    core::visit_float(name(), a.dtype(), [&]<class T>() {
      core::parallel_for(a.numel(), core::grain_for(kCost), [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i)
          core::data<T>(outputs[0])[i] = slope_of_draw<T>(core::data<T>(a)[i], core::data<T>(x)[i]);
      });
    });
  }
  void gradient(const Backward& /*backward*/) const override {
    fail(kName, "a draw has no second derivative by its concentration");
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

struct Gamma final : Primitive {
  constexpr Gamma() : Primitive(kName, {.random = true}) {}

  void compute(const Call& call, Outputs outputs) const override {
    core::visit_float(kName, outputs[0].dtype(),
                      [&]<class T>() { sample_each<T>(outputs[0], call.inputs[0], draw_gamma<T>); });
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, backward.dy() * apply<GammaSlope>({}, backward.inputs[0], backward.y()));
  }
  bool batch(Batching& batching) const override {
    return !batching.shares_draws && batching.over_leading_dim();
  }
};

}  // namespace
}  // namespace ops

Tensor standard_gamma(const Tensor& self) {
  if (auto wide = ops::through_float32(standard_gamma, self)) return ops::kept_positive(*wide);
  return ops::apply<ops::Gamma>({}, self);
}

}  // namespace eagre
