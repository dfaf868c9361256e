#include <array>
#include <csetjmp>
#include <cstdio>

// It needs <cstdio> before it.
#include <jpeglib.h>
// It needs the settings that <jpeglib.h> reads.
#include <jerror.h>

#include "eagre/ops.hpp"
#include "toolkit/io/image_decoders.hpp"

namespace eagre::io {
namespace {

// Huffman coding spends at least a bit on each block of 8 by 8 pixels. Arithmetic coding has no such bound.
constexpr uint64_t kMostPixelsPerByte = 512;
// Encoders write about ten. Each costs a pass over the image, however few bytes it has.
constexpr int kMaxScans = 500;

// Adobe's programs, which write nearly all CMYK files, store each ink inverted.
Tensor inks_to_rgb(const Tensor& pixels) {
  const Tensor inks = pixels.to(kFloat32);
  return (inks.slice(2, 0, 3) * inks.slice(2, 3) / UINT8_MAX + 0.5).to(kUInt8);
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

  Tensor decode() {
    guard([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, reinterpret_cast<const uint8_t*>(bytes_.data()), bytes_.size());
      jpeg_read_header(&jpeg_, TRUE);
    });
    check_pixel_count(file_, jpeg_.image_width, jpeg_.image_height,
                      jpeg_.arith_code != 0 ? UINT64_MAX : kMostPixelsPerByte);
    if (jpeg_.out_color_space == JCS_UNKNOWN)
      file_.fail("its ", jpeg_.num_components, " channels are not gray, RGB or CMYK");
    guard([&] { jpeg_start_decompress(&jpeg_); });
    const Tensor pixels = empty({jpeg_.output_height, jpeg_.output_width, jpeg_.output_components}, kUInt8);
    guard([&, first = pixels.data_ptr<uint8_t>(), stride = pixels.stride(0)] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = first + jpeg_.output_scanline * stride;
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
      jpeg_finish_decompress(&jpeg_);
    });
    return jpeg_.out_color_space == JCS_CMYK ? inks_to_rgb(pixels) : pixels;
  }

 private:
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

Tensor decode_jpeg(const InputFile& file) { return JpegDecoder(file).decode(); }

}  // namespace eagre::io
