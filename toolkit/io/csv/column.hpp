#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A cell that is kept for a message.
struct Witness {
  int64_t line;
  std::string text;
};

/// One column of a CSV file. It sees every cell once to learn what it holds, and then turns cells into
/// numbers.
class CsvColumn {
 public:
  /// `position` counts from 0. The cells of a column that `is_text` are labels, whatever they look like.
  CsvColumn(const InputFile& file, size_t position, std::string name, bool is_text)
      : file_(&file), position_(position), name_(std::move(name)), is_text_(is_text) {}

  size_t position() const { return position_; }
  const std::string& name() const { return name_; }

  void observe(const std::string& cell, int64_t line);
  /// Ends the first pass. Refuses a column that can be taken in two ways.
  std::vector<std::string> settle_labels();
  /// The cell as a number, or nothing if it is missing.
  std::optional<double> value_of(const std::string& cell, int64_t line, char decimal) const;

  /// Reports what is wrong with a cell of this column.
  template <class... Parts>
  [[noreturn]] void fail(int64_t line, const Parts&... cause) const {
    file_->fail("line ", line, ", column ", position_ + 1, name_.empty() ? "" : " (" + quote(name_) + ")",
                ": ", cause...);
  }

  /// What the column shows of the file's decimal mark: the first number that needs a point, the first that
  /// needs a comma, and the first whose value depends on the mark.
  struct Marks {
    std::optional<Witness> point, comma, unclear;
  };
  const Marks& marks() const { return marks_; }
  bool is_blank() const { return is_blank_; }

 private:
  bool observe_number(const std::string& cell, int64_t line);
  void refuse_mixture() const;
  void refuse_units() const;
  void refuse_near_twins() const;

  const InputFile* file_;
  size_t position_;
  std::string name_;
  bool is_text_;
  bool is_blank_ = true;
  int64_t numbers_ = 0, texts_ = 0;
  std::optional<Witness> first_number_, first_text_;
  Marks marks_;
  struct Label {
    int64_t first_line, code;
  };
  std::map<std::string, Label> labels_;
};

}  // namespace eagre::io
#pragma GCC visibility pop
