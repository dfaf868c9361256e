#include "toolkit/optim/line_search.hpp"

#include <algorithm>
#include <cmath>

namespace eagre::optim {
namespace {

// The usual constants of the two conditions for quasi-Newton methods.
constexpr double kSufficientDecrease = 1e-4;
constexpr double kCurvature = 0.9;
// A trial stays this share of the bracket away from its ends, so that the bracket always shrinks.
constexpr double kMargin = 0.1;
// While no bracket is known, the distance grows by at most this factor.
constexpr double kLargestGrowth = 10;

// The minimum within [least, most] of the cubic that has the losses and slopes of both points.
double cubic_minimum(const LinePoint& a, const LinePoint& b, double least, double most) {
  const double span = b.distance - a.distance;
  const double bend = a.slope + b.slope - 3 * (b.loss - a.loss) / span;
  const double root = std::copysign(std::sqrt(bend * bend - a.slope * b.slope), span);
  const double minimum = b.distance - span * (b.slope + root - bend) / (b.slope - a.slope + 2 * root);
  return std::isfinite(minimum) ? std::clamp(minimum, least, most) : (least + most) / 2;
}

}  // namespace

LinePoint search_line(const std::function<LinePoint(double)>& evaluate, const LinePoint& start,
                      double distance, SearchLimits limits) {
  // `best` is the lowest acceptable point so far. Once there is a `beyond`, a minimum lies between the two.
  LinePoint best = start;
  std::optional<LinePoint> beyond;
  for (int64_t count = 0; count < limits.evaluations; ++count) {
    LinePoint trial = evaluate(distance);
    const bool is_lower =
        trial.loss <= start.loss + kSufficientDecrease * distance * start.slope && trial.loss < best.loss;
    if (is_lower && std::abs(trial.slope) <= -kCurvature * start.slope) return trial;

    const LinePoint previous = best;
    if (!is_lower) {
      beyond = std::move(trial);
    } else {
      if (trial.slope * (trial.distance - best.distance) >= 0) beyond = best;
      best = std::move(trial);
    }

    if (!beyond) {
      const double least = distance + kMargin * (distance - previous.distance);
      distance = cubic_minimum(previous, best, least, kLargestGrowth * distance);
      continue;
    }
    const auto [near, far] = std::minmax(best.distance, beyond->distance);
    if (far - near < limits.resolution) break;
    distance = cubic_minimum(best, *beyond, near + kMargin * (far - near), far - kMargin * (far - near));
  }
  return best;
}

}  // namespace eagre::optim
