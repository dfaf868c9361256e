#pragma once

#include "toolkit/io/byte_stream.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// Cuts a plain or gzipped file into lines of UTF-8. It holds one block of the file at a time.
class LineReader {
 public:
  LineReader(const InputFile& file, std::string encoding);

  /// Sets `line`, without its end, until the next call. Returns false at the end of the file.
  bool next(std::string_view& line);
  /// That of the present line, from 1.
  int64_t number() const { return number_; }

 private:
  bool decode_block();

  std::string encoding_;
  std::unique_ptr<ByteStream> stream_;
  std::shared_ptr<void> converter_;
  std::string undecoded_, text_;
  size_t next_line_ = 0;  // Where it begins in `text_`.
  int64_t number_ = 0;
};

}  // namespace eagre::io
#pragma GCC visibility pop
