// Decoders give uint8 tensors of shape [height, width, channels]: gray or RGB, then alpha if there is any.
#pragma once

#include "eagre/tensor.hpp"
#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

Tensor decode_png(const InputFile& file);
Tensor decode_jpeg(const InputFile& file);

/// Refuses an image above the limit, or with more pixels than a file of its size can hold.
void check_pixel_count(const InputFile& file, uint64_t width, uint64_t height, uint64_t most_pixels_per_byte);

}  // namespace eagre::io
#pragma GCC visibility pop
