#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A file that takes the place of `path` only once it is whole and on disk. Until `commit` it has a temporary
/// name in the same folder, and the destructor removes it. A device or a pipe is written directly.
class AtomicFile {
 public:
  AtomicFile(std::string_view op, std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// The number of bytes written so far.
  uint64_t size() const { return size_; }
  void commit();

 private:
  void create_temporary();
  [[noreturn]] void fail_with_errno() const;

  std::string_view op_;
  std::string path_;
  std::string target_;     // Where `path_` leads, so that a symbolic link stays one.
  std::string temporary_;  // Empty if there is none.
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace eagre::io
#pragma GCC visibility pop
