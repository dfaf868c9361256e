// Padding and resizing.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Pads the last dims: `pad` holds a count before and a count after for each, from the last dim backwards.
/// `mode` is "constant", "reflect", "replicate" or "circular". A negative count crops.
Tensor pad(const Tensor& self, IntArrayRef pad, std::string_view mode = "constant",
           std::optional<double> value = {});
Tensor constant_pad_nd(const Tensor& self, IntArrayRef pad, Scalar value = 0);

/// Resizes `[batch, channels, ...]` to `size` or by `scale_factor`, whichever is not empty. `mode` is
/// "nearest", "nearest-exact", "linear", "bilinear", "bicubic", "trilinear" or "area". A dim whose size
/// stays the same is left as it is.
Tensor interpolate(const Tensor& input, IntArrayRef size, ArrayRef<double> scale_factor = {},
                   std::string_view mode = "nearest", std::optional<bool> align_corners = {});
inline Tensor upsample_nearest2d(const Tensor& self, IntArrayRef output_size) {
  return interpolate(self, output_size);
}
inline Tensor upsample_bilinear2d(const Tensor& self, IntArrayRef output_size, bool align_corners) {
  return interpolate(self, output_size, {}, "bilinear", align_corners);
}

/// Moves channels into height and width, or back.
Tensor pixel_shuffle(const Tensor& self, int64_t upscale_factor);
Tensor pixel_unshuffle(const Tensor& self, int64_t downscale_factor);

}  // namespace eagre
