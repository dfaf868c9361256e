#include <png.h>

#include <array>
#include <csetjmp>

#include "eagre/io/image.hpp"
#include "eagre/ops.hpp"
#include "toolkit/io/atomic_file.hpp"
#include "toolkit/io/elements.hpp"
#include "toolkit/io/image/image_decoders.hpp"

namespace eagre::io {
namespace {

// libpng's simplified reader applies gamma, which changes the stored values, so this uses the full one.
class PngDecoder {
 public:
  explicit PngDecoder(const InputFile& file)
      : file_(file),
        bytes_(file.read(0, file.size())),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {}
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  DecodedImage decode(ImageMode mode) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, supply);
    guard([&] { png_read_info(png_, info_); });
    const uint32_t width = png_get_image_width(png_, info_);
    const uint32_t height = png_get_image_height(png_, info_);
    check_pixel_count(file_, width, height, kMaxDeflateRatio * 8 / png_get_bit_depth(png_, info_));
    const bool wants_indices = mode == ImageMode::Indices;
    if (wants_indices && png_get_channels(png_, info_) != 1)
      file_.fail("it has several channels, and no palette whose indices could be read");
    guard([&] {
      (wants_indices ? png_set_packing : png_set_expand)(png_);
      if (!wants_indices && mode != ImageMode::Unchanged) png_set_scale_16(png_);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const bool is_wide = png_get_bit_depth(png_, info_) == 16;
    Tensor pixels = empty({height, width, png_get_channels(png_, info_)}, is_wide ? kInt32 : kUInt8);
    std::vector<png_bytep> rows(height);
    for (uint32_t row = 0; row < height; ++row)
      rows[row] = static_cast<png_bytep>(pixels.transient_data()) + row * png_get_rowbytes(png_, info_);
    guard([&] {
      png_read_image(png_, rows.data());
      png_read_end(png_, info_);
    });
    decode_elements(pixels, {ElementType::Kind::Unsigned, static_cast<uint8_t>(is_wide ? 2 : 1), true});
    return {pixels, find_exif()};
  }

 private:
  std::string find_exif() const {
    png_uint_32 size = 0;
    png_bytep data = nullptr;
    if (png_get_eXIf_1(png_, info_, &size, &data) == 0) return {};
    return core::text(kExifSignature, std::string_view(reinterpret_cast<const char*>(data), size));
  }

  // libpng reports a failure by jumping back here, so `calls` must own nothing.
  template <class Calls>
  void guard(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0)
      file_.fail("cannot decode the PNG: ", message_.data());  // NOLINT(modernize-avoid-setjmp-longjmp)
    calls();
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& kept = static_cast<PngDecoder*>(png_get_error_ptr(png))->message_;
    std::string_view(message).copy(kept.data(), kept.size() - 1);
    png_longjmp(png, 1);
  }

  static void supply(png_structp png, png_bytep destination, size_t count) {
    auto& self = *static_cast<PngDecoder*>(png_get_io_ptr(png));
    if (count > self.bytes_.size() - self.position_) png_error(png, "the file is cut short");
    self.position_ += self.bytes_.copy(reinterpret_cast<char*>(destination), count, self.position_);
  }

  const InputFile& file_;
  std::string bytes_;
  size_t position_ = 0;
  std::array<char, 200> message_{};
  png_structp png_;
  png_infop info_;
};

// Bytes of shape [height, width, channels].
Tensor to_pixels(std::string_view op, const Tensor& image) {
  Tensor planes = image.dim() == 2 ? image.detach().unsqueeze(0) : image.detach();
  if (planes.dim() != 3 || planes.size(0) > 4 || planes.numel() == 0)
    fail(op, "expected [height, width], or [channels, height, width] with 1 to 4 channels, got ",
         image.sizes());
  if (std::max(planes.size(1), planes.size(2)) > PNG_USER_WIDTH_MAX)
    fail(op, "a side has at most ", PNG_USER_WIDTH_MAX, " pixels, got shape ", image.sizes());
  if (planes.is_floating_point()) {
    planes = (nan_to_num(planes.to(kFloat32)).clamp(0, 1) * UINT8_MAX + 0.5).to(kUInt8);
  } else if (planes.dtype() != kUInt8) {
    fail(op, "expected uint8, or floats from 0 to 1, got ", planes.dtype(),
         planes.is_complex() ? ""
         : planes.dtype() == kBool
             ? "; to(kFloat32) makes it black and white"
             : "; to(kUInt8) keeps values from 0 to 255, such as the classes of a mask");
  }
  return planes.permute({1, 2, 0}).contiguous();
}

std::vector<uint8_t> encode(std::string_view op, const Tensor& image) {
  constexpr std::array<png_uint_32, 4> kFormats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                                PNG_FORMAT_RGBA};
  const Tensor pixels = to_pixels(op, image);
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.height = static_cast<png_uint_32>(pixels.size(0));
  header.width = static_cast<png_uint_32>(pixels.size(1));
  header.format = kFormats[pixels.size(2) - 1];
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::vector<uint8_t> bytes(size);
  if (png_image_write_to_memory(&header, bytes.data(), &size, 0, pixels.transient_data(), 0, nullptr) == 0)
    fail(op, "cannot encode an image of shape ", image.sizes(), ": ", std::string_view(header.message));
  return {bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(size)};
}

}  // namespace

DecodedImage decode_png(const InputFile& file, ImageMode mode) { return PngDecoder(file).decode(mode); }

std::vector<uint8_t> encode_png(const Tensor& image) { return encode("encode_png", image); }

void write_png(const std::string& path, const Tensor& image) {
  const std::vector<uint8_t> bytes = encode("write_png", image);
  AtomicFile output("write_png", path);
  output.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  output.commit();
}

}  // namespace eagre::io
