// The eigenvalues are the zeros of `1 + sum(z[j]^2 / (diagonal[j] - value))`, one after each pole.
#include "kernels/linalg/secular.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/threads/parallel.hpp"

#define EAGRE_SIMD_SOURCE "kernels/linalg/secular.cpp"
#include "kernels/simd/simd.hpp"
// This follows `simd.hpp`, which chooses the instruction set.
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// The sum of `z[j]^2 / (poles[j] - x)` from `begin` to `end`, and its slope. `x` is not zero.
HWY_FLATTEN std::array<double, 2> sum_poles(const double* z, const double* poles, int64_t begin, int64_t end,
                                            double x) {
  Vec<double> sum = Vec<double>::splat(0), slope = sum;
  for_each_vector<double>(begin, end, [=, &sum, &slope](const auto& lanes) EAGRE_SIMD_LAMBDA {
    const Vec<double> weights = lanes.load(z), ratios = weights / (lanes.load(poles) - x);
    sum = multiply_add(weights, ratios, sum);
    slope = multiply_add(ratios, ratios, slope);
  });
  return {sum_of_lanes(sum), sum_of_lanes(slope)};
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// How far pole `j` lies beyond pole `origin`.
double offset(const SecularEquation& equation, int64_t j, int64_t origin) {
  const double a = equation.diagonal[j], b = equation.diagonal[origin];
  return (a - b) * (equation.is_of_roots ? a + b : 1);
}

void measure_poles(double* offsets, const SecularEquation& equation, int64_t origin) {
  for (int64_t j = 0; j < equation.size; ++j) offsets[j] = offset(equation, j, origin);
}

// The zero between 0 and `other` of the function with poles at only those two places, which has the same
// `value` at `x`, and the same slopes from either side.
double zero_of_model(double x, double value, double near_slope, double other, double other_slope) {
  const double near_weight = near_slope * x * x, other_weight = other_slope * (other - x) * (other - x);
  const double constant = value + near_slope * x - other_slope * (other - x);
  const double rest = constant * other + other_weight, middle = rest + near_weight;
  const double root = std::sqrt((rest - near_weight) * (rest - near_weight) + 4 * near_weight * other_weight);
  return middle > 0 ? 2 * near_weight * other / (middle + root) : (middle - root) / (2 * constant);
}

// Returns eigenvalue `i`, and writes how far each pole lies beyond it. It is measured from the nearer of its
// two poles, so that those distances keep their digits.
double find_value(double* distances, const SecularEquation& equation, int64_t i) {
  // About four steps are usual. After this many, halving takes over, which is sure to end.
  constexpr int kMostModelSteps = 64;
  const int64_t size = equation.size;
  const bool is_last = i + 1 == size;
  const double gap = is_last ? 2 * dot(equation.z, equation.z, size) : offset(equation, i + 1, i);
  int64_t origin = i;
  double low = 0, high = gap / 2, x = high;
  measure_poles(distances, equation, origin);
  for (int step = 0;; ++step) {
    const auto [below, below_slope] = EAGRE_SIMD_BEST(sum_poles)(equation.z, distances, 0, i + 1, x);
    const auto [above, above_slope] = EAGRE_SIMD_BEST(sum_poles)(equation.z, distances, i + 1, size, x);
    const double value = 1 + below + above;
    if (std::abs(value) <= 2 * kEpsilon * (1 - below + above)) break;
    if (step == 0 && value < 0 && !is_last) {
      origin = i + 1;
      x = -x;
      high = 0;
      measure_poles(distances, equation, origin);
    }
    (value < 0 ? low : high) = x;
    double next = origin == i ? zero_of_model(x, value, below_slope, gap, above_slope)
                              : zero_of_model(x, value, above_slope, -gap, below_slope);
    if (std::abs(next - x) <= kEpsilon * std::abs(x)) break;
    if (step >= kMostModelSteps || !(low < next && next < high)) next = (low + high) / 2;
    if (next == low || next == high) break;
    x = next;
  }
  for (int64_t j = 0; j < size; ++j) distances[j] -= x;
  const double pole = equation.diagonal[origin];
  return equation.is_of_roots ? std::sqrt(pole * pole + x) : pole + x;
}

}  // namespace

void solve_secular(double* values, const Block& vectors, double* exact_z, const SecularEquation& equation) {
  const int64_t size = equation.size, grain = core::grain_for(16 * size);
  core::parallel_for(size, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) values[i] = find_value(&vectors(i, 0), equation, i);
  });
  core::parallel_for(size, grain, [&](int64_t begin, int64_t end) {
    for (int64_t j = begin; j < end; ++j) exact_z[j] = -vectors(j, j);
    for (int64_t i = 0; i < size; ++i) {
      const double* const distances = &vectors(i, 0);
      for (int64_t j = begin; j < std::min(i, end); ++j) exact_z[j] *= distances[j] / offset(equation, j, i);
      for (int64_t j = std::max(i + 1, begin); j < end; ++j)
        exact_z[j] *= distances[j] / offset(equation, j, i);
    }
    for (int64_t j = begin; j < end; ++j) exact_z[j] = std::copysign(std::sqrt(exact_z[j]), equation.z[j]);
    for (int64_t i = 0; i < size; ++i) {
      double* const distances = &vectors(i, 0);
      for (int64_t j = begin; j < end; ++j) distances[j] = exact_z[j] / distances[j];
    }
  });
}

}  // namespace eagre::kernels
#endif
