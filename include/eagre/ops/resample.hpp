// Padding, resizing and warping.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Pads the last dims: `pad` holds a count before and a count after for each, from the last dim backwards.
/// `mode` is "constant", "reflect", "replicate" or "circular". A negative count crops.
Tensor pad(const Tensor& self, IntArrayRef pad, std::string_view mode = "constant",
           std::optional<double> value = {});
Tensor constant_pad_nd(const Tensor& self, IntArrayRef pad, Scalar value = 0);
/// `pad` in the mode "reflect" or "replicate", of all the spatial dims of `[batch, channels, ...]`. The batch
/// dim is optional.
Tensor reflection_pad1d(const Tensor& self, IntArrayRef padding);
Tensor reflection_pad2d(const Tensor& self, IntArrayRef padding);
Tensor reflection_pad3d(const Tensor& self, IntArrayRef padding);
Tensor replication_pad1d(const Tensor& self, IntArrayRef padding);
Tensor replication_pad2d(const Tensor& self, IntArrayRef padding);
Tensor replication_pad3d(const Tensor& self, IntArrayRef padding);

/// Resizes `[batch, channels, ...]` to `size` or by `scale_factor`, whichever is not empty. `mode` is
/// "nearest", "nearest-exact", "linear", "bilinear", "bicubic", "trilinear" or "area". A dim whose size
/// stays the same is left as it is.
Tensor interpolate(const Tensor& input, IntArrayRef size, ArrayRef<double> scale_factor = {},
                   std::string_view mode = "nearest", std::optional<bool> align_corners = {});
/// With `antialias`, a linear or cubic filter widens as the input shrinks, as in Pillow and torchvision.
Tensor interpolate(const Tensor& input, IntArrayRef size, ArrayRef<double> scale_factor,
                   std::string_view mode, std::optional<bool> align_corners, bool antialias);
inline Tensor upsample_nearest2d(const Tensor& self, IntArrayRef output_size) {
  return interpolate(self, output_size);
}
inline Tensor upsample_bilinear2d(const Tensor& self, IntArrayRef output_size, bool align_corners) {
  return interpolate(self, output_size, {}, "bilinear", align_corners);
}

/// Reads images `[batch, channels, height, width]`, or volumes, at the points of `grid`, whose shape is
/// `[batch, ..., 2]` for x and y, or `[batch, ..., 3]`. Coordinates run from -1 to 1 between the outer edges
/// of the corner pixels or, with `align_corners`, between their centres. `mode` is "bilinear", "nearest" or,
/// for images, "bicubic". `padding_mode` is "zeros", "border" or "reflection".
Tensor grid_sample(const Tensor& input, const Tensor& grid, std::string_view mode = "bilinear",
                   std::string_view padding_mode = "zeros", bool align_corners = false);
/// libtorch's spelling, which numbers the modes from 0 in the order above.
Tensor grid_sampler(const Tensor& input, const Tensor& grid, int64_t interpolation_mode, int64_t padding_mode,
                    bool align_corners);

/// The grid that warps to the `size` `[batch, channels, ...]` by matrices `[batch, 2, 3]` or `[batch, 3, 4]`.
Tensor affine_grid(const Tensor& theta, IntArrayRef size, bool align_corners = false);
inline Tensor affine_grid_generator(const Tensor& theta, IntArrayRef size, bool align_corners) {
  return affine_grid(theta, size, align_corners);
}

/// Moves channels into height and width, or back.
Tensor pixel_shuffle(const Tensor& self, int64_t upscale_factor);
Tensor pixel_unshuffle(const Tensor& self, int64_t downscale_factor);

}  // namespace eagre
