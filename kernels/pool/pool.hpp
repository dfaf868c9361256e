// Pooling of channels-last tensors of shape [batch, channels, ...], with the channels across vector lanes.
#pragma once

#include <array>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// The input positions that one output position reads along an axis. Padding is left out.
struct PoolWindow {
  int64_t first = 0;
  int64_t count = 1;
  /// This axis's factor of what an average is divided by.
  int64_t divisor = 1;
};

struct PoolAxis {
  int64_t input_size = 1;
  int64_t dilation = 1;
  /// One for each output position.
  std::vector<PoolWindow> windows{PoolWindow{}};
};

/// Depth, height and width. A pool of lower rank leaves the first ones at their defaults.
using PoolGeometry = std::array<PoolAxis, 3>;

/// `winners` gets the place of each maximum within its window, as uint8 or int32. NaN beats every number.
void max_pool(const Tensor& y, const Tensor& winners, const Tensor& x, const PoolGeometry& geometry);
void max_pool_gradient(const Tensor& dx, const Tensor& dy, const Tensor& winners,
                       const PoolGeometry& geometry);
/// Turns places within windows into int64 indices into the flattened channel.
void max_pool_indices(const Tensor& indices, const Tensor& winners, const PoolGeometry& geometry);

void average_pool(const Tensor& y, const Tensor& x, const PoolGeometry& geometry);
void average_pool_gradient(const Tensor& dx, const Tensor& dy, const PoolGeometry& geometry);

}  // namespace eagre::kernels
