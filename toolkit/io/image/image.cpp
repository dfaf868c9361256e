#include "eagre/io/image.hpp"

#include <libexif/exif-data.h>

#include "eagre/ops.hpp"
#include "toolkit/io/image/image_decoders.hpp"

namespace eagre::io {
namespace {

// 16384 by 16384, which takes 1 GiB with four channels.
constexpr uint64_t kMaxPixels = uint64_t{1} << 28U;

DecodedImage decode(const InputFile& file, ImageMode mode) {
  if (file.starts_with("\x89PNG")) return decode_png(file, mode);
  if (!file.starts_with("\xFF\xD8")) file.fail("it is neither a PNG nor a JPEG file");
  if (mode == ImageMode::Indices) file.fail("it is a JPEG file, which has no indices; only a PNG keeps them");
  return decode_jpeg(file);
}

// The luma of ITU-R BT.601, in the 16-bit fixed point that Pillow uses.
void write_gray(const Tensor& pixels, const Tensor& plane) {
  const auto* color = static_cast<const uint8_t*>(pixels.transient_data());
  auto* gray = static_cast<uint8_t*>(plane.transient_data());
  const int64_t count = plane.numel(), channels = pixels.size(2);
  for (int64_t i = 0; i < count; ++i, color += channels)
    gray[i] = static_cast<uint8_t>((color[0] * 19595 + color[1] * 38470 + color[2] * 7471 + 32768) >> 16U);
}

Tensor planes_of(const Tensor& pixels, ImageMode mode) {
  Tensor given = pixels.permute({2, 0, 1});
  if (mode == ImageMode::Unchanged || mode == ImageMode::Indices) return given;
  const bool has_alpha = given.size(0) % 2 == 0;
  const bool wants_alpha = mode == ImageMode::GrayAlpha || mode == ImageMode::RgbAlpha;
  const int64_t given_colors = given.size(0) - (has_alpha ? 1 : 0);
  const int64_t colors = mode == ImageMode::Rgb || mode == ImageMode::RgbAlpha ? 3 : 1;
  if (colors == given_colors && has_alpha == wants_alpha) return given;
  Tensor planes = empty({colors + (wants_alpha ? 1 : 0), given.size(1), given.size(2)}, kUInt8);
  if (colors < given_colors) {
    write_gray(pixels, planes[0]);
  } else {
    planes.slice(0, 0, colors).copy_(given.slice(0, 0, given_colors));
  }
  if (wants_alpha) planes[colors].copy_(has_alpha ? given[given_colors] : scalar_tensor(UINT8_MAX, kUInt8));
  return planes;
}

// 1 is upright, which viewers also assume where the tag is absent or makes no sense.
int orientation_in(const std::string& exif) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(exif_data_new(), exif_data_unref);
  if (!data) throw std::bad_alloc();
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(data.get(), reinterpret_cast<const uint8_t*>(exif.data()), exif.size());
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->components == 0) return 1;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  if (entry->format == EXIF_FORMAT_LONG) return static_cast<int>(exif_get_long(entry->data, order));
  return entry->format == EXIF_FORMAT_SHORT ? exif_get_short(entry->data, order) : 1;
}

Tensor upright(const Tensor& planes, int orientation) {
  switch (orientation) {
    case 2: return planes.flip(2);
    case 3: return planes.flip({1, 2});
    case 4: return planes.flip(1);
    case 5: return planes.mT();
    case 6: return planes.mT().flip(2);
    case 7: return planes.mT().flip({1, 2});
    case 8: return planes.mT().flip(1);
    default: return planes;
  }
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

Tensor read_image(const std::string& path, ImageMode mode, const ImageOptions& options) {
  return naming_the_file("read_image", path, [&] {
    const DecodedImage image = decode(InputFile("read_image", path), mode);
    const int orientation = options.apply_exif_orientation ? orientation_in(image.exif) : 1;
    return upright(planes_of(image.pixels, mode), orientation).contiguous().detach();
  });
}

}  // namespace eagre::io
