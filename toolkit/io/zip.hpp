// ZIP archives, as .npz files and PyTorch's are, through libzip.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "toolkit/io/atomic_file.hpp"
#include "toolkit/io/byte_stream.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

class ZipArchive {
 public:
  explicit ZipArchive(const InputFile& file);
  ~ZipArchive();

  /// The members, in the order of the archive. No name occurs twice.
  const std::vector<std::string>& names() const { return names_; }
  bool has(const std::string& name) const;
  /// The stream ends with the member, and checks its checksum. The archive must outlive it.
  std::unique_ptr<ByteStream> open(const std::string& name) const;

 private:
  class Handle;
  class Member;

  const InputFile& file_;
  std::unique_ptr<Handle> handle_;
  std::vector<std::string> names_;
};

/// A member that consists of `parts`, one after another.
struct ZipContents {
  std::string name;
  std::vector<std::string_view> parts;
};

/// Writes an archive of uncompressed members, each of which begins at a multiple of 64 bytes.
void write_zip(AtomicFile& output, const std::vector<ZipContents>& members);

}  // namespace eagre::io
#pragma GCC visibility pop
