#pragma once

#include <map>
#include <vector>

#include "toolkit/io/input_file.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::io {

/// A cell that is kept for a message.
struct Witness {
  int64_t line;
  std::string text;
};

/// One column of a table. It sees every cell in each of three passes.
class CsvColumn {
 public:
  CsvColumn(const InputFile& file, size_t place, std::string heading)
      : position(place), name(std::move(heading)), file_(&file) {}

  /// Makes these the only labels, in this order.
  void fix_labels(const std::vector<std::string>& known);
  void observe(const std::string& cell, int64_t line);
  /// Refuses a column that can be taken in two ways. Returns whether it has labels to collect.
  bool settle() const;
  void collect(const std::string& cell, int64_t line);
  void sort_labels();
  /// The cell as a number, or nothing if it is missing.
  std::optional<double> value_of(const std::string& cell, int64_t line, char decimal);

  template <class... Parts>
  [[noreturn]] void fail(int64_t line, const Parts&... cause) const {
    file_->fail("line ", line, ", column ", position + 1, name.empty() ? "" : " (" + quote(name) + ")", ": ",
                cause...);
  }

  size_t position;  ///< From 0.
  std::string name;
  std::vector<std::string> labels;
  bool is_blank = true, is_text = false;
  /// The first number that needs a decimal point, that needs a comma, and whose value depends on the mark.
  std::optional<Witness> point, comma, unclear;

 private:
  /// The label's place, from 1. An unknown one is entered at `place`, unless that is 0.
  uint32_t look_up(const std::string& label, uint32_t place);
  void index_labels();

  const InputFile* file_;
  bool is_fixed_ = false;
  int64_t numbers_ = 0, texts_ = 0;
  Witness first_number_{}, first_text_{};
  std::optional<std::string> unit_;  // That of every text so far.
  // A hash table without nodes, which would outweigh the labels. Above a place lie more bits of its hash.
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(4);
  std::map<std::string, Witness> spellings_;
};

inline constexpr const char* kTextAdvice = "; for labels as they stand, name the column in text_columns";

}  // namespace eagre::io
#pragma GCC visibility pop
