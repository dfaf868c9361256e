#include "toolkit/io/byte_stream.hpp"

#include <algorithm>

namespace eagre::io {
namespace {

// Enough to make the cost of a system call vanish, and small enough to stay in cache.
constexpr uint64_t kReadBlock = 1U << 16U;
// What zlib adds to the window size to ask for a gzip wrapper.
constexpr int kGzipWrapper = 16;

}  // namespace

ByteStream::ByteStream(const InputFile& file, uint64_t offset, uint64_t size, Compression compression,
                       std::string subject)
    : file_(file),
      next_(offset),
      end_(offset + size),
      capacity_(size),
      compression_(compression),
      subject_(std::move(subject)) {
  file.require_range(offset, size);
  if (compression == Compression::None) return;
  capacity_ *= kMaxDeflateRatio;
  if (inflateInit2(&inflater_, compression == Compression::Gzip ? MAX_WBITS + kGzipWrapper : -MAX_WBITS) !=
      Z_OK)
    fail("there is no memory to decompress it");
}

ByteStream::ByteStream(const InputFile& file)
    : ByteStream(file, 0, file.size(), file.starts_with("\x1F\x8B") ? Compression::Gzip : Compression::None) {
}

ByteStream::~ByteStream() {
  if (compression_ != Compression::None) inflateEnd(&inflater_);
}

void ByteStream::require(uint64_t count) const {
  if (count > capacity_)
    fail("the file is cut short or damaged: ", count, " more bytes are expected, but at most ", capacity_,
         " follow");
}

void ByteStream::read(void* destination, uint64_t count) {
  require(count);
  if (count == 0) return;
  capacity_ -= count;
  auto* bytes = static_cast<Bytef*>(destination);
  if (compression_ == Compression::None) {
    file_.read(next_, bytes, count);
    next_ += count;
  } else if (const uint64_t got = inflate_into(bytes, count); got != count) {
    fail("the file is cut short or damaged: ", count, " more bytes are expected, but ", got, " follow");
  }
  if (expected_checksum_) checksum_ = crc32_z(checksum_, bytes, count);
}

std::string ByteStream::read(uint64_t count) {
  require(count);
  std::string bytes(count, '\0');
  read(bytes.data(), count);
  return bytes;
}

void ByteStream::finish() {
  Bytef extra = 0;
  if (compression_ == Compression::None ? next_ != end_ : inflate_into(&extra, 1) != 0)
    fail("it holds more data than its header describes");
  if (expected_checksum_ && *expected_checksum_ != checksum_)
    fail("its checksum is wrong, so the file is damaged");
}

void ByteStream::refill() {
  compressed_ = file_.read(next_, std::min(kReadBlock, end_ - next_));
  next_ += compressed_.size();
  inflater_.next_in = reinterpret_cast<Bytef*>(compressed_.data());
  inflater_.avail_in = static_cast<uInt>(compressed_.size());
}

uint64_t ByteStream::inflate_into(Bytef* destination, uint64_t count) {
  uint64_t done = 0;
  while (done < count && !is_at_end_) {
    if (inflater_.avail_in == 0) refill();
    inflater_.next_out = destination + done;
    inflater_.avail_out = static_cast<uInt>(std::min<uint64_t>(count - done, UINT32_MAX));
    const int status = inflate(&inflater_, Z_NO_FLUSH);
    done = static_cast<uint64_t>(inflater_.next_out - destination);
    if (status == Z_BUF_ERROR) fail("the compressed data is cut short");
    if (status != Z_OK && status != Z_STREAM_END)
      fail("the compressed data is damaged: ", inflater_.msg != nullptr ? inflater_.msg : zError(status));
    if (status != Z_STREAM_END) continue;
    // A gzip file may be several streams, one after another.
    is_at_end_ = compression_ != Compression::Gzip || (inflater_.avail_in == 0 && next_ == end_);
    if (!is_at_end_) inflateReset(&inflater_);
  }
  return done;
}

}  // namespace eagre::io
