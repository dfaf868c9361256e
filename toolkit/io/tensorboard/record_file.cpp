#include "toolkit/io/tensorboard/record_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <system_error>
#include <tuple>

#include "core/failure.hpp"
#include "toolkit/io/byte_order.hpp"

namespace eagre::io {
namespace {

constexpr std::array<uint32_t, 256> kRemainders = [] {
  constexpr uint32_t kPolynomial = 0x82F63B78;  // Castagnoli's, with the lowest power in the highest bit.
  std::array<uint32_t, 256> remainders{};
  for (uint32_t byte = 0; byte < remainders.size(); ++byte) {
    uint32_t& remainder = remainders[byte] = byte;
    for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1U ^ (remainder & 1U) * kPolynomial;
  }
  return remainders;
}();

std::string with_checksum(std::string_view bytes) {
  constexpr uint32_t kMask = 0xA282EAD8;
  return std::string(bytes) + to_little_endian(std::rotr(crc32c(bytes), 15) + kMask, 4);
}

}  // namespace

uint32_t crc32c(std::string_view bytes) {
  uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) crc = kRemainders[(crc ^ static_cast<uint8_t>(byte)) & 0xFFU] ^ crc >> 8U;
  return ~crc;
}

RecordFile::RecordFile(std::string_view op, const std::string& stem) {
  for (int number = 0; descriptor_ < 0; ++number) {
    path_ = core::text(stem, number);
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (descriptor_ < 0 && errno != EEXIST) fail_with(op, errno);
  }
}

RecordFile::~RecordFile() { close(descriptor_); }

void RecordFile::append(std::string_view op, std::string_view record) {
  const std::string framed = with_checksum(to_little_endian(record.size(), 8)) + with_checksum(record);
  const std::scoped_lock lock(mutex_);
  for (int64_t done = 0; done < std::ssize(framed);) {
    const ssize_t written = pwrite(descriptor_, &framed[done], framed.size() - done, size_ + done);
    if (written >= 0) {
      done += written;
    } else if (const int cause = errno; cause != EINTR) {
      // Readers stop for good at a torn record.
      std::ignore = ftruncate(descriptor_, size_);
      fail_with(op, cause);
    }
  }
  size_ += std::ssize(framed);
}

void RecordFile::fail_with(std::string_view op, int cause) const {
  fail(op, path_, ": cannot write it: ", std::generic_category().message(cause));
}

}  // namespace eagre::io
