#include "toolkit/io/byte_stream.hpp"

#include <zlib.h>

#include <algorithm>

namespace eagre::io {
namespace {

// Enough to make the cost of a system call vanish, and small enough to stay in cache.
constexpr uint64_t kReadBlock = 1U << 16U;
// What zlib adds to the window size to ask for a gzip wrapper.
constexpr int kGzipWrapper = 16;

class PlainStream final : public ByteStream {
 public:
  PlainStream(const InputFile& file, uint64_t offset, uint64_t size, std::string subject)
      : ByteStream(file, size, std::move(subject)), file_(file), next_(offset), end_(offset + size) {
    file.require_range(offset, size);
  }

 private:
  uint64_t produce(char* destination, uint64_t count) override {
    count = std::min(count, end_ - next_);
    file_.read(next_, destination, count);
    next_ += count;
    return count;
  }
  void skip(uint64_t count) override { next_ += count; }

  const InputFile& file_;
  uint64_t next_, end_;
};

class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(const InputFile& file)
      : ByteStream(file, file.size() * kMaxDeflateRatio, {}), file_(file) {
    if (inflateInit2(&inflater_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&inflater_); }

 private:
  uint64_t produce(char* destination, uint64_t count) override {
    uint64_t done = 0;
    while (done < count && !is_at_end_) {
      if (inflater_.avail_in == 0) refill();
      inflater_.next_out = reinterpret_cast<Bytef*>(destination + done);
      inflater_.avail_out = static_cast<uInt>(std::min<uint64_t>(count - done, UINT32_MAX));
      const int status = inflate(&inflater_, Z_NO_FLUSH);
      done = static_cast<uint64_t>(reinterpret_cast<char*>(inflater_.next_out) - destination);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status == Z_BUF_ERROR) fail("the compressed data is cut short");
      if (status != Z_OK && status != Z_STREAM_END)
        fail("the compressed data is damaged: ", inflater_.msg != nullptr ? inflater_.msg : zError(status));
      if (status != Z_STREAM_END) continue;
      // A gzip file may be several streams, one after another.
      is_at_end_ = inflater_.avail_in == 0 && next_ == file_.size();
      if (!is_at_end_) inflateReset(&inflater_);
    }
    return done;
  }

  void refill() {
    compressed_ = file_.read(next_, std::min(kReadBlock, file_.size() - next_));
    next_ += compressed_.size();
    inflater_.next_in = reinterpret_cast<Bytef*>(compressed_.data());
    inflater_.avail_in = static_cast<uInt>(compressed_.size());
  }

  const InputFile& file_;
  uint64_t next_ = 0;
  z_stream inflater_{};
  std::string compressed_;
  bool is_at_end_ = false;
};

}  // namespace

uint32_t checksum_of(std::string_view bytes, uint32_t checksum) {
  if (bytes.empty()) return checksum;  // Given no address, zlib starts afresh.
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void ByteStream::require(uint64_t count) const {
  if (count > capacity_)
    fail("the file is cut short or damaged: ", std::to_string(count),
         " more bytes are expected, but at most ", capacity_, " follow");
}

uint64_t ByteStream::read_up_to(void* destination, uint64_t count) {
  count = std::min(count, capacity_);
  if (count > 0) count = produce(static_cast<char*>(destination), count);
  capacity_ -= count;
  if (expected_checksum_) checksum_ = checksum_of({static_cast<char*>(destination), count}, checksum_);
  return count;
}

void ByteStream::read(void* destination, uint64_t count) {
  require(count);
  if (const uint64_t got = read_up_to(destination, count); got != count)
    fail("the file is cut short or damaged: ", count, " more bytes are expected, but ", got, " follow");
}

std::string ByteStream::read(uint64_t count) {
  require(count);
  std::string bytes(count, '\0');
  read(bytes.data(), count);
  return bytes;
}

void ByteStream::skip(uint64_t count) {
  std::string block(std::min(count, kReadBlock), '\0');
  for (uint64_t done = 0; done < count; done += block.size()) {
    block.resize(std::min(count - done, kReadBlock));
    if (produce(block.data(), block.size()) != block.size()) fail("the file is cut short or damaged");
  }
}

void ByteStream::narrow(uint64_t offset, uint64_t count) {
  require(offset + count);
  skip(offset);
  capacity_ = count;
  is_narrowed_ = true;
}

void ByteStream::finish() {
  if (is_narrowed_) return;
  if (char extra = 0; produce(&extra, 1) != 0) fail("it holds more data than its header describes");
  if (expected_checksum_ && *expected_checksum_ != checksum_)
    fail("its checksum is wrong, so the file is damaged");
}

void ByteStream::drain() {
  std::string block(std::min(capacity_, kReadBlock), '\0');
  while (read_up_to(block.data(), block.size()) > 0) continue;
  finish();
}

std::unique_ptr<ByteStream> open_stream(const InputFile& file) {
  if (file.starts_with("\x1F\x8B")) return std::make_unique<GzipStream>(file);
  return open_stream(file, 0, file.size());
}

std::unique_ptr<ByteStream> open_stream(const InputFile& file, uint64_t offset, uint64_t size,
                                        std::string subject) {
  return std::make_unique<PlainStream>(file, offset, size, std::move(subject));
}

}  // namespace eagre::io
