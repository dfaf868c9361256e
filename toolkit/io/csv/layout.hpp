// Finding the table in a CSV file: its separator, its header and its first row.
#pragma once

#include "eagre/io/csv.hpp"
#include "toolkit/io/csv/records.hpp"
#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

struct CsvLayout {
  /// One for each cell of a row. It is empty where the file gives no name.
  std::vector<std::string> names;
  /// The line that sets how many cells a row has.
  int64_t first_line;
  /// Reads the rows of data.
  RecordReader rows;
};

CsvLayout find_layout(const InputFile& file, std::string_view text, const CsvOptions& options);

}  // namespace eagre::io
#pragma GCC visibility pop
