// PNG and JPEG images, as tensors of shape [channels, height, width].
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::io {

/// The channels that an image is read with.
enum class ImageMode : uint8_t {
  /// Gray or RGB as in the file, followed by alpha if it has any. 16-bit samples keep their values, in int32.
  Unchanged,
  Gray,
  GrayAlpha,
  Rgb,
  RgbAlpha,
  /// One channel of the numbers that a PNG stores for a mask: positions in its palette, or its gray samples.
  Indices,
};

/// The options of `read_image`.
struct ImageOptions {
  /// Turns and mirrors the image as its EXIF data says, which is how viewers show a photo.
  bool apply_exif_orientation = false;
};

/// Reads a PNG or JPEG file, whatever its name ends in. The modes that name their channels give uint8.
Tensor read_image(const std::string& path, ImageMode mode = ImageMode::Unchanged,
                  const ImageOptions& options = {});

/// The bytes of a PNG file. `image` is [height, width], or [channels, height, width] with 1 to 4 channels. It
/// holds uint8, or floats that are clamped to the range from 0 for black to 1 for white.
std::vector<uint8_t> encode_png(const Tensor& image);

/// Writes `encode_png(image)`. If the write fails, the previous file stays whole.
void write_png(const std::string& path, const Tensor& image);

}  // namespace eagre::io
