// Tables of numbers and text labels, from CSV files as people and spreadsheets save them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "eagre/tensor.hpp"

namespace eagre::io {

/// The labels of some columns, by the columns' names.
using LabelsByName = std::map<std::string, std::vector<std::string>>;

/// What `read_csv` cannot, or should not, work out for itself. Column names match as in `Table::find`.
struct CsvOptions {
  /// The columns to read, in this order. By default, all of them but the ignored ones.
  std::vector<std::string> columns = {};
  std::vector<std::string> ignored_columns = {};
  /// Columns whose cells are labels as they stand, even if they look like numbers or missing values.
  std::vector<std::string> text_columns = {};
  /// Text columns with all their labels, in the order of their codes: a training table's `labels_by_name()`.
  LabelsByName labels = {};

  std::string encoding = "UTF-8";      ///< Or another that iconv knows, such as "UTF-16" or "CP1252".
  std::optional<char> separator = {};  ///< A space stands for any run of spaces and tabs.
  std::optional<bool> quotes = {};     ///< Whether double quotes enclose cells, or are part of their text.
  std::optional<char> decimal = {};    ///< '.' or ','. The other may then group thousands.
  std::optional<bool> header = {};     ///< Whether a row names the columns.
  int64_t skip_lines = 0;              ///< Lines at the top to pass over unread.

  /// Gives NaN for a cell that is empty or says "NA" or the like, which is otherwise an error.
  bool allow_missing = false;
  Dtype dtype = kFloat32;  ///< Or `kFloat64`.
};

struct Table {
  /// The position of a column. Unless one has exactly that name, letter case, spaces, `_`, `-` and `#` do
  /// not count.
  int64_t find(std::string_view name) const;
  /// The values of that column.
  Tensor column(std::string_view name) const { return values.select(1, find(name)); }
  /// For `CsvOptions::labels`, so that another file gets the same codes.
  LabelsByName labels_by_name() const;

  /// One for each column. A column that the file does not name has its number there, from "1".
  std::vector<std::string> names;
  /// For each column of text, its distinct labels in order. It is empty for a column of numbers.
  std::vector<std::vector<std::string>> labels;
  /// [rows, columns]. A label is given by its position in `labels`, and true and false by 1 and 0.
  Tensor values;
};

/// Reads a table, plain or gzipped. Where the file can be read in two ways, or a cell cannot be read, the
/// error gives the line, the column and the cause.
Table read_csv(const std::string& path, const CsvOptions& options = {});

}  // namespace eagre::io
