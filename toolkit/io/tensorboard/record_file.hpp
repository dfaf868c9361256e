// TensorFlow's TFRecord format: each record follows its length, and both have a checksum.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// CRC-32C, which has another polynomial than zlib's CRC-32.
uint32_t crc32c(std::string_view bytes);

/// A new file that grows by whole records. Any thread may append.
class RecordFile {
 public:
  /// Its path is `stem` and the first number that no other file has taken.
  RecordFile(std::string_view op, const std::string& stem);
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile();

  /// If this fails, the file ends with the previous record, and can take more.
  void append(std::string_view op, std::string_view record);
  const std::string& path() const { return path_; }

 private:
  [[noreturn]] void fail_with(std::string_view op, int cause) const;

  std::string path_;
  int descriptor_ = -1;
  std::mutex mutex_;
  int64_t size_ = 0;
};

}  // namespace eagre::io
#pragma GCC visibility pop
