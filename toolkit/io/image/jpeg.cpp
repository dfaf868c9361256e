#include <array>
#include <csetjmp>
#include <cstdio>

// It needs <cstdio> before it.
#include <jpeglib.h>
// It needs the settings that <jpeglib.h> reads.
#include <jerror.h>

#include "eagre/ops.hpp"
#include "toolkit/io/image/image_decoders.hpp"

namespace eagre::io {
namespace {

// Huffman coding spends at least a bit on each block of 8 by 8 pixels. Arithmetic coding has no such bound.
constexpr uint64_t kMostPixelsPerByte = 512;
// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
constexpr int kMaxScans = 500;

// Adobe's programs, which write nearly all CMYK files, store each ink inverted. It works in place.
Tensor inks_to_rgb(const Tensor& pixels) {
  auto* inks = static_cast<uint8_t*>(pixels.transient_data());
  uint8_t* color = inks;
  for (int64_t left = pixels.numel() / 4; left > 0; --left, inks += 4) {
    const int black = inks[3];
    for (int i = 0; i < 3; ++i)
      *color++ = static_cast<uint8_t>((inks[i] * black + UINT8_MAX / 2) / UINT8_MAX);
  }
  return pixels.flatten().slice(0, 0, pixels.numel() / 4 * 3).view({pixels.size(0), pixels.size(1), 3});
}

class JpegDecoder {
 public:
  explicit JpegDecoder(const InputFile& file) : file_(file), bytes_(file.read(0, file.size())) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    progress_.progress_monitor = on_progress;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  DecodedImage decode() {
    guard([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(bytes_.data()), bytes_.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, UINT16_MAX);
      jpeg_read_header(&jpeg_, TRUE);
    });
    check_pixel_count(file_, jpeg_.image_width, jpeg_.image_height,
                      jpeg_.arith_code != 0 ? UINT64_MAX : kMostPixelsPerByte);
    if (jpeg_.out_color_space == JCS_UNKNOWN)
      file_.fail("its ", jpeg_.num_components, " channels are not gray, RGB or CMYK");
    std::string exif = find_exif();
    guard([&] { jpeg_start_decompress(&jpeg_); });
    const Tensor pixels = empty({jpeg_.output_height, jpeg_.output_width, jpeg_.output_components}, kUInt8);
    guard([&, first = static_cast<uint8_t*>(pixels.transient_data()), stride = pixels.stride(0)] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = first + jpeg_.output_scanline * stride;
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
      jpeg_finish_decompress(&jpeg_);
    });
    return {jpeg_.out_color_space == JCS_CMYK ? inks_to_rgb(pixels) : pixels, std::move(exif)};
  }

 private:
  std::string find_exif() const {
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (data.starts_with(kExifSignature)) return std::string(data);
    }
    return {};
  }

  static JpegDecoder& of(j_common_ptr jpeg) { return *static_cast<JpegDecoder*>(jpeg->client_data); }

  // libjpeg reports a failure by jumping back here, so `calls` must own nothing.
  template <class Calls>
  void guard(const Calls& calls) {
    if (setjmp(escape_) != 0)
      file_.fail("cannot decode the JPEG: ", message_.data());  // NOLINT(modernize-avoid-setjmp-longjmp)
    calls();
  }
  [[noreturn]] void escape() { std::longjmp(escape_, 1); }  // NOLINT(modernize-avoid-setjmp-longjmp)

  static void on_error(j_common_ptr jpeg) {
    jpeg->err->format_message(jpeg, of(jpeg).message_.data());
    of(jpeg).escape();
  }

  // libjpeg only warns of lost data, and paints it gray. The warnings that many sound files raise stay
  // silent.
  static void on_message(j_common_ptr jpeg, int level) {
    const int code = jpeg->err->msg_code;
    const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                             code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !is_harmless) on_error(jpeg);
  }

  static void on_progress(j_common_ptr jpeg) {
    JpegDecoder& self = of(jpeg);
    if (self.jpeg_.input_scan_number <= kMaxScans) return;
    std::snprintf(self.message_.data(), self.message_.size(), "it has more than %d scans", kMaxScans);
    self.escape();
  }

  const InputFile& file_;
  std::string bytes_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

}  // namespace

DecodedImage decode_jpeg(const InputFile& file) { return JpegDecoder(file).decode(); }

}  // namespace eagre::io
