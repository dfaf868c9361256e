// Reading images or volumes at the points of a grid, and the two transposes of that.
#pragma once

#include <array>

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// How pixels are weighed at a point.
struct Warp {
  enum class Filter : uint8_t { Linear, Nearest, Cubic };
  enum class Border : uint8_t { Zeros, Clamp, Reflect };

  Filter filter;
  Border border;
  bool align_corners;
  /// How often the weights are differentiated by each coordinate.
  std::array<int64_t, 3> orders;
};

// All tensors are row-major. `image` is [batch, channels, ...], with planes that are not empty and that 31
// bits can count. `grid` is [batch, ..., coordinates], and `values` has a plane of its points for each
// channel.

/// Fills `values`.
void warp_read(const Tensor& image, const Tensor& grid, const Tensor& values, const Warp& warp);
/// Fills `image` with the sums of the `values` that it would be read into.
void warp_spread(const Tensor& image, const Tensor& grid, const Tensor& values, const Warp& warp);
/// Fills `slopes` with the gradient by `grid` of the sum of `values` times what would be read.
void warp_slopes(const Tensor& slopes, const Tensor& image, const Tensor& grid, const Tensor& values,
                 const Warp& warp);

}  // namespace eagre::kernels
