// The arguments that convolutions and pools share.
#pragma once

#include <string_view>

#include "core/shape.hpp"
#include "eagre/tensor.hpp"

namespace eagre::ops {

/// The batch and the channels precede the spatial dimensions.
inline constexpr int64_t kFirstSpatialDim = 2;

/// One value of the option `name` for each of `rank` dimensions, from one value or that many. None may be
/// below `least`.
core::Shape per_dimension(std::string_view op, std::string_view name, IntArrayRef values, int64_t rank,
                          int64_t least);

/// `input` as [batch, channels, ...] with `rank` spatial dimensions, given a batch of one if it has none.
Tensor with_batch(std::string_view op, const Tensor& input, int64_t rank);

/// `result` without the batch that `with_batch` gave to `input`, if it did.
Tensor batched_like(const Tensor& result, const Tensor& input);

}  // namespace eagre::ops
