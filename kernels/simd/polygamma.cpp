#include "kernels/simd/polygamma.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

namespace eagre::kernels {
namespace {

// The Bernoulli numbers B2, B4 and so on, which are the coefficients of the asymptotic series.
constexpr std::array kBernoulli{1. / 6, -1. / 30, 1. / 42, -1. / 30, 5. / 66, -691. / 2730, 7. / 6};
// From here on, those terms give the digamma function to the last digit.
constexpr double kAsymptotic = 10;

double digamma(double x) {
  using std::numbers::pi;
  if (x == 0) return -1 / x;
  if (x < 0) {
    const double fraction = x - std::round(x);
    return fraction == 0 ? std::numeric_limits<double>::quiet_NaN()
                         : digamma(1 - x) - pi / std::tan(pi * fraction);
  }
  double sum = 0;
  while (x < kAsymptotic) sum -= 1 / x++;
  const double step = 1 / (x * x);
  double power = 1;
  int degree = 0;
  for (const double bernoulli : kBernoulli) {
    power *= step;
    degree += 2;
    sum -= bernoulli / degree * power;
  }
  return sum + std::log(x) - 0.5 / x;
}

// The order that gradients of `digamma` need, for `x >= 0`. Two terms share each division.
double trigamma(double x) {
  // From here on, the series gives the last digit. A fixed number of steps leaves no branch to mispredict.
  constexpr int kShift = 14;
  double sum = 0;
  for (int steps = x < kShift ? kShift : 0; steps > 0; steps -= 2, x += 2) {
    const double first = x * x, second = (x + 1) * (x + 1);
    sum += (first + second) / (first * second);
  }
  const double inverse = 1 / x, step = inverse * inverse;
  double series = 0;
  for (size_t k = kBernoulli.size(); k-- > 0;) series = (series + kBernoulli[k]) * step;
  return sum + inverse * (1 + 0.5 * inverse + series);
}

// `std::pow` takes ten times as long.
double whole_power(double base, int exponent) {
  double power = 1;
  for (; exponent > 0; exponent /= 2, base *= base) power *= exponent % 2 != 0 ? base : 1;
  return power;
}

// The sum of `(x + k)^-exponent` over all whole `k` from zero on.
double hurwitz_zeta(int exponent, double x) {
  if (x < 0) {
    // The terms below zero mirror a stretch of those above it.
    const double fraction = x - std::floor(x);
    const double mirrored = hurwitz_zeta(exponent, 1 - fraction) - hurwitz_zeta(exponent, 1 - x);
    return hurwitz_zeta(exponent, fraction) + (exponent % 2 == 0 ? mirrored : -mirrored);
  }
  double sum = 0;
  while (x < kAsymptotic + 2 * exponent) sum += whole_power(1 / x++, exponent);
  const double step = 1 / (x * x);
  double series = 1. / (exponent - 1) + 0.5 / x;
  double factor = 1. / (exponent - 1);
  int degree = 0;
  for (const double bernoulli : kBernoulli) {
    degree += 2;
    factor *= (exponent + degree - 3) * (exponent + degree - 2) * (1. / (degree * (degree - 1))) * step;
    series += bernoulli * factor;
  }
  return sum + series * whole_power(1 / x, exponent - 1);
}

}  // namespace

double polygamma(int order, double x) {
  if (order == 0) return digamma(x);
  if (order == 1 && x >= 0) return trigamma(x);
  double signed_factorial = -1;
  for (int factor = 1; factor <= order; ++factor) signed_factorial *= -factor;
  return signed_factorial * hurwitz_zeta(order + 1, x);
}

}  // namespace eagre::kernels
