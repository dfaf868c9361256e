#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include "core/failure.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A file that is being read. Every failure names the op and the file.
class InputFile {
 public:
  InputFile(std::string_view op, std::string path);

  std::string_view op() const { return op_; }
  const std::string& path() const { return path_; }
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

/// Returns `read()`. Failures that arise below the reader, such as a lack of memory, name the file too.
template <class Read>
auto naming_the_file(std::string_view op, const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    fail(op, path, ": out of memory");
  } catch (const Error& error) {
    if (std::string_view(error.what()).starts_with(op)) throw;
    fail(op, path, ": ", error.what());
  }
}

/// Text from a file, quoted, shortened and made printable for a message.
std::string quote(std::string_view text);

}  // namespace eagre::io
#pragma GCC visibility pop
