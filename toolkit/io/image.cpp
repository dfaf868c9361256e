#include "eagre/io/image.hpp"

#include "eagre/ops.hpp"
#include "toolkit/io/image_decoders.hpp"

namespace eagre::io {
namespace {

// 16384 by 16384, which takes 1 GiB with four channels.
constexpr uint64_t kMaxPixels = uint64_t{1} << 28U;

Tensor decode(const InputFile& file) {
  if (file.starts_with("\x89PNG")) return decode_png(file);
  if (file.starts_with("\xFF\xD8")) return decode_jpeg(file);
  file.fail("it is neither a PNG nor a JPEG file");
}

// The luma of ITU-R BT.601, in the 16-bit fixed point that Pillow uses.
Tensor to_gray(const Tensor& color) {
  const Tensor wide = color.to(kInt32);
  const Tensor scaled = wide[0] * 19595 + wide[1] * 38470 + wide[2] * 7471 + 32768;
  return floor_divide(scaled, 65536).to(kUInt8).unsqueeze(0);
}

Tensor convert(const Tensor& image, ImageMode mode) {
  const bool has_alpha = image.size(0) % 2 == 0;
  Tensor color = image.slice(0, 0, image.size(0) - (has_alpha ? 1 : 0));
  if (mode == ImageMode::Rgb || mode == ImageMode::RgbAlpha) {
    color = color.expand({3, -1, -1});
  } else if (color.size(0) == 3) {
    color = to_gray(color);
  }
  if (mode == ImageMode::Gray || mode == ImageMode::Rgb) return color;
  const Tensor last = image.slice(0, -1);
  return cat({color, has_alpha ? last : full_like(last, UINT8_MAX)});
}

}  // namespace

void check_pixel_count(const InputFile& file, uint64_t width, uint64_t height,
                       uint64_t most_pixels_per_byte) {
  if (width * height > kMaxPixels)
    file.fail("an image of ", width, " by ", height, " exceeds the limit of ", kMaxPixels, " pixels");
  if (width * height / most_pixels_per_byte > file.size())
    file.fail("the file is cut short or damaged: ", file.size(), " bytes cannot hold ", width, " by ", height,
              " pixels");
}

Tensor read_image(const std::string& path, ImageMode mode) {
  const Tensor image = decode(InputFile("read_image", path)).permute({2, 0, 1});
  return (mode == ImageMode::Unchanged ? image : convert(image, mode)).contiguous().detach();
}

}  // namespace eagre::io
