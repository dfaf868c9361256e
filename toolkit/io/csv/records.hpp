#pragma once

#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A row of a CSV file.
struct Record {
  /// Without the space, `#` may begin a name or a value.
  bool is_comment() const { return cells[0].starts_with("# "); }

  int64_t line = 0;                ///< Where it begins, from 1.
  std::vector<std::string> cells;  ///< Without quotes and the spaces around them.
  std::string_view fault;          ///< What is wrong with the quotes of cell `faulty_cell`, if anything.
  size_t faulty_cell = 0;
};

/// The number of cells, without the empty ones at the end.
size_t used_width(const std::vector<std::string>& cells);

/// Cuts text into records. A copy goes on from the same place.
class RecordReader {
 public:
  /// The separator of a file that has one column.
  static constexpr char kNoSeparator = '\n';

  RecordReader(std::string_view text, int64_t first_line, char separator)
      : rest_(text), line_(first_line), separator_(separator) {}

  char separator() const { return separator_; }

  /// Reads the next record that is not blank. Returns false at the end.
  bool next(Record& record);

 private:
  void read_record(Record& record);
  std::string_view read_quoted(std::string& cell);
  std::string_view take_up_to_cell_end();

  std::string_view rest_;
  int64_t line_;
  char separator_;
};

}  // namespace eagre::io
#pragma GCC visibility pop
