#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "core/failure.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A file that is being read. Every failure names the op and the file.
class InputFile {
 public:
  InputFile(std::string_view op, std::string path);

  uint64_t size() const { return size_; }

  /// Reads `count` bytes from `offset` on. Refuses a range that reaches beyond the file.
  void read(uint64_t offset, void* destination, uint64_t count) const;
  std::string read(uint64_t offset, uint64_t count) const;
  bool starts_with(std::string_view signature) const;
  void require_range(uint64_t offset, uint64_t count) const;

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... cause) const {
    eagre::fail(op_, path_, ": ", cause...);
  }

 private:
  void drain_pipe();

  std::string_view op_;
  std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> stream_;
  uint64_t size_ = 0;
  std::optional<std::string> piped_;  // A pipe has no size and cannot seek, so it is read at once.
};

/// Text from a file, quoted and shortened for a message, with `?` for control characters.
std::string quote(std::string_view text);

}  // namespace eagre::io
#pragma GCC visibility pop
