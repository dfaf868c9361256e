#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A file that takes the place of `path` only once it is whole and on disk. Until `commit` it has a temporary
/// name in the same folder, and the destructor removes it. A device or a pipe is written at `commit`.
class AtomicFile {
 public:
  AtomicFile(std::string_view op, std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) { write_at(size_, bytes); }
  void write_at(uint64_t offset, std::string_view bytes);
  uint64_t size() const { return size_; }
  void commit();

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void create_temporary(unsigned mode);
  void remove_abandoned_files() const;
  void put(std::string_view bytes) const;
  [[noreturn]] void fail_with_errno() const;

  std::string_view op_;
  std::string path_;
  std::string target_;     // Where `path_` leads, so that a symbolic link stays one.
  std::string temporary_;  // Empty if there is none.
  std::string held_;       // What a device or a pipe will get, since neither can seek.
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace eagre::io
#pragma GCC visibility pop
