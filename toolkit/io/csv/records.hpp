#pragma once

#include "eagre/io/csv.hpp"
#include "toolkit/io/line_reader.hpp"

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

/// Cuts a file into records, empty ones included.
class RecordReader {
 public:
  RecordReader(const InputFile& file, CsvOptions options);

  /// Returns false at the end.
  bool next(Record& record);

 private:
  std::string_view read_cell(std::string& cell);
  std::string_view take_up_to_cell_end();

  CsvOptions options_;
  LineReader lines_;
  std::string_view rest_;  // Of the present line.
};

/// Finds the header, which has empty names if the file has none. Sets the separator in `options`, and makes
/// them skip all that is above the rows.
Record find_layout(const InputFile& file, CsvOptions& options);

}  // namespace eagre::io
#pragma GCC visibility pop
