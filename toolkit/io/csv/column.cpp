#include "toolkit/io/csv/column.hpp"

#include <algorithm>

#include "toolkit/io/csv/cell.hpp"
#include "toolkit/io/csv/text.hpp"

namespace eagre::io {
namespace {

constexpr std::string_view kTextAdvice =
    "; if the cells are labels as they stand, name the column in text_columns";

void keep_first(std::optional<Witness>& witness, const std::string& cell, int64_t line) {
  if (!witness) witness = {line, cell};
}

}  // namespace

void CsvColumn::observe(const std::string& cell, int64_t line) {
  if (cell.empty()) return;
  is_blank_ = false;
  if (!is_text_ && (observe_number(cell, line) || is_missing(cell))) return;
  ++texts_;
  keep_first(first_text_, cell, line);
  labels_.try_emplace(cell, Label{line, 0});
}

bool CsvColumn::observe_number(const std::string& cell, int64_t line) {
  const auto with_point = parse_number(cell, '.');
  // Once the column has shown a point, the second reading matters only for a cell that has no first.
  const auto with_comma = with_point && marks_.point ? with_point : parse_number(cell, ',');
  if (!with_point && !with_comma) return false;
  ++numbers_;
  keep_first(first_number_, cell, line);
  if (with_point != with_comma)
    keep_first(!with_comma ? marks_.point : !with_point ? marks_.comma : marks_.unclear, cell, line);
  return true;
}

std::vector<std::string> CsvColumn::settle_labels() {
  if (!is_text_ && !labels_.empty()) {
    refuse_mixture();
    refuse_units();
    refuse_near_twins();
  }
  std::vector<std::string> labels;
  for (auto& [text, label] : labels_) {
    label.code = std::ssize(labels);
    labels.push_back(text);
  }
  return labels;
}

void CsvColumn::refuse_mixture() const {
  if (!first_number_ || !first_text_) return;
  if (numbers_ >= texts_)
    fail(first_text_->line, quote(first_text_->text),
         " is not a finite number, as other cells of the column are", kTextAdvice);
  fail(first_number_->line, quote(first_number_->text), " is a number in a column of text", kTextAdvice);
}

void CsvColumn::refuse_units() const {
  const auto& [text, label] = *labels_.begin();
  const auto unit = unit_around_number(text);
  if (unit && std::ranges::all_of(labels_,
                                  [&](const auto& other) { return unit_around_number(other.first) == unit; }))
    fail(label.first_line, quote(text), " is a number with a unit; remove ", quote(trimmed(*unit)),
         " from each cell", kTextAdvice);
}

void CsvColumn::refuse_near_twins() const {
  std::map<std::string, Witness> seen;
  for (const auto& [text, label] : labels_) {
    const std::string key = lower_case(text.substr(0, text.find_last_not_of('.') + 1));
    const auto [twin, is_new] = seen.try_emplace(key, Witness{label.first_line, text});
    if (is_new) continue;
    fail(label.first_line, quote(text), " and ", quote(twin->second.text), " in line ", twin->second.line,
         " look like one label spelled in two ways", kTextAdvice);
  }
}

std::optional<double> CsvColumn::value_of(const std::string& cell, int64_t line, char decimal) const {
  if (const auto label = labels_.find(cell); label != labels_.end()) return label->second.code;
  const auto number = parse_number(cell, decimal);
  if (!number && !is_missing(cell))
    fail(line, quote(cell), " is not a number with a decimal ", decimal == '.' ? "point" : "comma");
  return number;
}

}  // namespace eagre::io
