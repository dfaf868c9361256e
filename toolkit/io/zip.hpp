// As much of the ZIP format as .npz files use: stored or deflated members, of any size.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "toolkit/io/atomic_file.hpp"
#include "toolkit/io/byte_stream.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

struct ZipMember {
  std::string name;
  uint64_t offset;  ///< Where its data begins in the file.
  uint64_t stored_size;
  Compression compression;
  uint32_t checksum;
};

/// The members of an archive. Together they are no larger than the file.
std::vector<ZipMember> list_zip(const InputFile& file);

/// Writes an archive of uncompressed members. It always uses the ZIP64 fields, so one path serves every size.
class ZipWriter {
 public:
  static constexpr size_t kMaxNameBytes = 0xFFFF;

  explicit ZipWriter(AtomicFile& output) : output_(output) {}

  /// Adds a member that consists of `parts`, one after another.
  void add(std::string_view name, std::initializer_list<std::string_view> parts);
  /// Writes the directory.
  void finish();

 private:
  AtomicFile& output_;
  std::string directory_;
  uint64_t count_ = 0;
};

}  // namespace eagre::io
#pragma GCC visibility pop
