// PNG and JPEG images, as uint8 tensors of shape [channels, height, width].
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::io {

/// The channels that an image is read with.
enum class ImageMode : uint8_t {
  Unchanged,  ///< Gray or RGB as in the file, followed by alpha if it has any.
  Gray,
  GrayAlpha,
  Rgb,
  RgbAlpha,
};

/// Reads a PNG or JPEG file, whatever its name ends in.
Tensor read_image(const std::string& path, ImageMode mode = ImageMode::Unchanged);

/// The bytes of a PNG file. `image` is [height, width], or [channels, height, width] with 1 to 4 channels. It
/// holds uint8, or floats that are clamped to the range from 0 for black to 1 for white.
std::vector<uint8_t> encode_png(const Tensor& image);

/// Writes `encode_png(image)`. If the write fails, the previous file stays whole.
void write_png(const std::string& path, const Tensor& image);

}  // namespace eagre::io
