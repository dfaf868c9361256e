// Where the windows of a pool lie. Primitives take this as one `ints` value, so that no size is in a plan
// key.
#pragma once

#include <optional>
#include <string_view>

#include "core/shape.hpp"
#include "kernels/pool/pool.hpp"

namespace eagre::ops {

struct SlidingOptions {
  IntArrayRef kernel_size;
  IntArrayRef stride;
  IntArrayRef padding;
  IntArrayRef dilation;
  bool ceil_mode = false;
  bool count_include_pad = false;
  std::optional<int64_t> divisor_override{};
};

/// Windows of one size, at even steps over `x`, which has a batch dimension.
Tensor sliding_windows(std::string_view op, const Tensor& x, const SlidingOptions& options);
/// Windows that cover `x` in `output_size` steps.
Tensor adaptive_windows(std::string_view op, const Tensor& x, IntArrayRef output_size);

/// No window has more elements than this.
int64_t largest_window(const Tensor& windows);

/// Placeholders with the batch, channels and dtype of `other`, and the spatial sizes of the pool's input or
/// output.
Tensor unpooled_placeholder(const Tensor& windows, const Tensor& other);
Tensor pooled_placeholder(const Tensor& windows, const Tensor& other);

kernels::PoolGeometry geometry_of(const Tensor& windows);

}  // namespace eagre::ops
