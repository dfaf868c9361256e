#pragma once

#include "eagre/io/image.hpp"
#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// What EXIF data begins with in a JPEG file, and for libexif.
inline constexpr std::string_view kExifSignature{"Exif\0\0", 6};

struct DecodedImage {
  Tensor pixels;     ///< [height, width, channels]: gray or RGB, then alpha if there is any.
  std::string exif;  ///< Empty if there is none.
};

DecodedImage decode_png(const InputFile& file, ImageMode mode);
DecodedImage decode_jpeg(const InputFile& file);

/// Refuses an image above the limit, or with more pixels than a file of its size can hold.
void check_pixel_count(const InputFile& file, uint64_t width, uint64_t height, uint64_t most_pixels_per_byte);

}  // namespace eagre::io
#pragma GCC visibility pop
