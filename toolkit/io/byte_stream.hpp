#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// Deflate cannot shrink data by more than this, which bounds what a file of some size can hold.
inline constexpr uint64_t kMaxDeflateRatio = 1032;

/// A part of a file that may be sound, but is of a kind that Eagre cannot hold. It does not bar other parts.
struct Unsupported : Error {
  using Error::Error;
};

/// Continues the CRC-32 `checksum` over `bytes`.
uint32_t checksum_of(std::string_view bytes, uint32_t checksum = 0);

/// Reads a part of a file from front to back, and decompresses it on the way.
class ByteStream {
 public:
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  /// The most bytes that may be left.
  uint64_t capacity() const { return capacity_; }
  /// Refuses a count that the rest of the stream cannot hold. Call it before allocating.
  void require(uint64_t count) const;

  /// Returns how many bytes it has read, which are fewer than `count` only at the end.
  uint64_t read_up_to(void* destination, uint64_t count);
  void read(void* destination, uint64_t count);
  std::string read(uint64_t count);

  /// Makes `finish` check the CRC-32 of all that was read.
  void expect_checksum(uint32_t checksum) { expected_checksum_ = checksum; }
  /// Leaves only the `count` bytes from `offset` on, which `finish` then does not check.
  void narrow(uint64_t offset, uint64_t count);
  /// Refuses data beyond what was read, and a wrong checksum.
  void finish();
  /// Reads the rest, only to check it.
  void drain();

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    file_.fail(subject_, subject_.empty() ? "" : ": ", cause...);
  }
  template <class... Parts>
  [[noreturn]] void unsupported(const Parts&... cause) const {
    throw Unsupported(
        core::text(file_.op(), ": ", file_.path(), ": ", subject_, subject_.empty() ? "" : ": ", cause...));
  }

 protected:
  /// `subject` names what the stream holds, for messages, unless that is the whole file.
  ByteStream(const InputFile& file, uint64_t capacity, std::string subject)
      : file_(file), capacity_(capacity), subject_(std::move(subject)) {}

  /// Like `read_up_to`, for a `count` above zero.
  virtual uint64_t produce(char* destination, uint64_t count) = 0;
  virtual void skip(uint64_t count);

 private:
  const InputFile& file_;
  uint64_t capacity_;
  std::string subject_;
  std::optional<uint32_t> expected_checksum_;
  uint32_t checksum_ = 0;
  bool is_narrowed_ = false;
};

/// A whole file, plain or gzipped.
std::unique_ptr<ByteStream> open_stream(const InputFile& file);
/// `size` bytes of a file, as they are.
std::unique_ptr<ByteStream> open_stream(const InputFile& file, uint64_t offset, uint64_t size,
                                        std::string subject = {});

}  // namespace eagre::io
#pragma GCC visibility pop
