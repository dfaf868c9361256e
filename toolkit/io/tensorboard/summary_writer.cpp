// The field numbers are those of TensorBoard's event.proto, summary.proto and histogram.proto.
#include "eagre/io/summary_writer.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <span>

#include "core/failure.hpp"
#include "core/plain_text.hpp"
#include "eagre/io/image.hpp"
#include "eagre/ops.hpp"
#include "toolkit/io/byte_order.hpp"
#include "toolkit/io/tensorboard/record_file.hpp"

namespace eagre::io {
namespace {

// TensorBoard draws a few dozen.
constexpr int64_t kMostBins = 1 << 16;

// A protocol buffer, written field by field.
class Message {
 public:
  Message& integer(int field, int64_t value) { return add(field, kVarint, varint(value)); }
  Message& float64(int field, double value) {
    return add(field, kFixed64, to_little_endian(std::bit_cast<uint64_t>(value), 8));
  }
  Message& float32(int field, float value) {
    return add(field, kFixed32, to_little_endian(std::bit_cast<uint32_t>(value), 4));
  }
  Message& string(int field, std::string_view value) {
    return add(field, kCounted, varint(value.size()).append(value));
  }
  template <class T>
  Message& packed(int field, const std::vector<T>& values) {
    return string(field, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }
  Message& message(int field, const Message& value) { return string(field, value.bytes_); }

  const std::string& bytes() const { return bytes_; }

 private:
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kCounted = 2, kFixed32 = 5 };

  static std::string varint(uint64_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
    return bytes + static_cast<char>(value);
  }

  Message& add(int field, WireType type, const std::string& value) {
    bytes_ += varint(8 * field + type) + value;
    return *this;
  }

  std::string bytes_;
};

double wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// TensorBoard looks for "tfevents", and reads the files of a folder in the order of their names.
std::string stem_in(const std::string& folder) {
  if (folder.empty()) fail("SummaryWriter", "expected the name of a folder");
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("SummaryWriter", folder, ": cannot make this folder: ", error.message());
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::filesystem::path(folder) / core::text("events.out.tfevents.", static_cast<int64_t>(wall_time()),
                                                    ".", std::string_view(host.data()), ".", getpid(), ".");
}

Message histogram_of(std::span<const double> values, int64_t bins) {
  double least = HUGE_VAL, greatest = -HUGE_VAL, count = 0, sum = 0, squares = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    greatest = std::max(greatest, value);
    count += 1;
    sum += value;
    squares += value * value;
  }
  if (count == 0) least = greatest = 0;

  // A bin holds the values below its limit, and the last one those at it too.
  std::vector<double> limits(least == greatest ? 1 : bins), counts(limits.size());
  for (size_t bin = 0; bin < limits.size(); ++bin)
    limits[bin] =
        std::lerp(least, greatest, static_cast<double>(bin + 1) / static_cast<double>(limits.size()));
  for (const double value : values) {
    if (std::isfinite(value))
      counts[std::upper_bound(limits.begin(), limits.end() - 1, value) - limits.begin()] += 1;
  }
  Message histogram;
  histogram.float64(1, least).float64(2, greatest).float64(3, count).float64(4, sum).float64(5, squares);
  return histogram.packed(6, limits).packed(7, counts);
}

}  // namespace

class __attribute__((visibility("hidden"))) SummaryWriter::File : public RecordFile {
 public:
  explicit File(const std::string& folder) : RecordFile("SummaryWriter", stem_in(folder)) {
    append("SummaryWriter", Message().float64(1, wall_time()).string(3, "brain.Event:2").bytes());
  }

  void add(std::string_view op, std::string_view tag, int64_t step, Message value) {
    if (tag.empty()) fail(op, "expected a tag, such as \"train/loss\"");
    // A reader refuses an event whose tag is not UTF-8.
    const Message summary = Message().message(1, value.string(1, core::printable(tag)));
    append(op, Message().float64(1, wall_time()).integer(2, step).message(5, summary).bytes());
  }
};

SummaryWriter::SummaryWriter(const std::string& folder) : file_(std::make_unique<File>(folder)) {}
SummaryWriter::SummaryWriter(SummaryWriter&& other) noexcept = default;
SummaryWriter& SummaryWriter::operator=(SummaryWriter&& other) noexcept = default;
SummaryWriter::~SummaryWriter() = default;

SummaryWriter::File& SummaryWriter::file() const {
  if (!file_) fail("SummaryWriter", "this writer has been moved from");
  return *file_;
}

const std::string& SummaryWriter::path() const { return file().path(); }

void SummaryWriter::add_scalar(std::string_view tag, double value, int64_t step) {
  file().add("add_scalar", tag, step, Message().float32(2, static_cast<float>(value)));
}

void SummaryWriter::add_scalar(std::string_view tag, const Tensor& value, int64_t step) {
  if (!value.defined()) fail("add_scalar", tag, ": the tensor is undefined");
  if (value.numel() != 1) fail("add_scalar", tag, ": expected one element, got shape ", value.sizes());
  add_scalar(tag, value.item<double>(), step);
}

void SummaryWriter::add_histogram(std::string_view tag, const Tensor& values, int64_t step, int64_t bins) {
  if (!values.defined()) fail("add_histogram", tag, ": the tensor is undefined");
  if (bins < 1 || bins > kMostBins) fail("add_histogram", "expected 1 to ", kMostBins, " bins, got ", bins);
  const Tensor dense = values.detach().to(kFloat64).contiguous();
  const std::span elements(static_cast<const double*>(dense.transient_data()), dense.numel());
  file().add("add_histogram", tag, step, Message().message(5, histogram_of(elements, bins)));
}

void SummaryWriter::add_image(std::string_view tag, const Tensor& image, int64_t step) {
  const std::vector<uint8_t> png = encode_png(image);
  Message picture;
  picture.integer(1, image.size(-2))
      .integer(2, image.size(-1))
      .integer(3, image.dim() == 2 ? 1 : image.size(0));
  file().add("add_image", tag, step, Message().message(4, picture.packed(4, png)));
}

}  // namespace eagre::io
