#pragma once

#include "eagre/io/csv.hpp"
#include "toolkit/io/byte_stream.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// The separator of a file that has one column.
inline constexpr char kNoSeparator = '\n';

struct Record {
  int64_t line = 0, last_line = 0;  ///< Where it begins and ends, from 1.
  std::vector<std::string> cells;   ///< Without quotes and the spaces around them.
  size_t width = 0;                 ///< The number of cells, without the empty ones at the end.
  std::string fault;                ///< What is wrong with its quotes, if anything, and where.
  bool is_quoted = false;           ///< Whether it begins with a quote.
  bool is_note = false;             ///< Whether it begins with "# ". A name or a value may begin with "#".
};

/// Cuts a plain or gzipped file into records, empty ones included. It holds one block of the file at a time.
class RecordReader {
 public:
  RecordReader(const InputFile& file, CsvOptions options);

  /// Returns false at the end.
  bool next(Record& record);

 private:
  bool decode_block();
  bool next_line();
  std::string_view read_cell(std::string& cell);
  std::string_view take_up_to_cell_end();

  CsvOptions options_;
  std::unique_ptr<ByteStream> stream_;
  std::shared_ptr<void> converter_;
  std::string undecoded_, text_;
  size_t next_line_ = 0;   // Where it begins in `text_`.
  std::string_view rest_;  // Of the present line.
  int64_t line_ = 0;
};

/// Finds the header, which has empty names if the file has none. Sets the separator in `options`, and makes
/// them skip all that is above the rows.
Record find_layout(const InputFile& file, CsvOptions& options);

}  // namespace eagre::io
#pragma GCC visibility pop
