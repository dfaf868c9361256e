#pragma once

#include <zlib.h>

#include <optional>
#include <string>

#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

enum class Compression : uint8_t { None, Deflate, Gzip };

/// Deflate cannot shrink data by more than this, which bounds what a file of some size can hold.
inline constexpr uint64_t kMaxDeflateRatio = 1032;

/// Reads a range of a file from front to back, and decompresses it on the way.
class ByteStream {
 public:
  /// `subject` names what the range holds, for messages, unless that is the whole file.
  ByteStream(const InputFile& file, uint64_t offset, uint64_t size, Compression compression,
             std::string subject = {});
  /// A whole file, plain or gzipped.
  explicit ByteStream(const InputFile& file);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream();

  /// Makes `finish` check the CRC-32 of all that was read.
  void expect_checksum(uint32_t checksum) { expected_checksum_ = checksum; }

  /// Refuses a count that the rest of the range cannot hold. Call it before allocating.
  void require(uint64_t count) const;
  void read(void* destination, uint64_t count);
  std::string read(uint64_t count);
  /// Refuses data beyond what was read, and a wrong checksum.
  void finish();

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    file_.fail(subject_, subject_.empty() ? "" : ": ", cause...);
  }

 private:
  uint64_t inflate_into(Bytef* destination, uint64_t count);
  void refill();

  const InputFile& file_;
  uint64_t next_, end_;
  uint64_t capacity_;  // The most bytes that may be left.
  Compression compression_;
  std::string subject_;
  std::optional<uint32_t> expected_checksum_;
  uLong checksum_ = 0;
  z_stream inflater_{};
  std::string compressed_;
  bool is_at_end_ = false;
};

}  // namespace eagre::io
#pragma GCC visibility pop
