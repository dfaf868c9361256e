#pragma once

#include <functional>

#include "eagre/tensor.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::optim {

/// The loss at some distance along a line.
struct LinePoint {
  double distance = 0;
  double loss = 0;
  double slope = 0;
  Tensor gradient;
};

/// When a search gives up.
struct SearchLimits {
  int64_t evaluations;
  double resolution;  ///< Distances that are closer than this count as equal.
};

/// Looks for a point that meets the strong Wolfe conditions (Nocedal and Wright, 2006, algorithms 3.5
/// and 3.6), trying `distance` first. If it gives up, it returns the lowest point found, which may be
/// `start`.
LinePoint search_line(const std::function<LinePoint(double)>& evaluate, const LinePoint& start,
                      double distance, SearchLimits limits);

}  // namespace eagre::optim
#pragma GCC visibility pop
