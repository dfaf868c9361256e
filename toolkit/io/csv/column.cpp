#include "toolkit/io/csv/column.hpp"

#include <algorithm>
#include <bit>

#include "toolkit/io/csv/cell.hpp"

namespace eagre::io {

// Beyond so many labels a column holds names or sentences, rather than classes that may be misspelled.
constexpr size_t kMostClasses = 1000;

void CsvColumn::fix_labels(const std::vector<std::string>& known) {
  is_text = is_fixed_ = true;
  std::ranges::transform(known, std::back_inserter(labels), composed);
  index_labels();
}

void CsvColumn::observe(const std::string& cell, int64_t line) {
  if (cell.empty()) return;
  is_blank = false;
  const auto with_point = is_text ? std::nullopt : parse_number(cell, '.');
  // Once the column has shown a point, the second reading matters only for a cell that has no first.
  const auto with_comma = is_text || (with_point && point) ? with_point : parse_number(cell, ',');
  if (with_point || with_comma) {
    if (numbers_++ == 0) first_number_ = {line, cell};
    auto& mark = !with_comma ? point : !with_point ? comma : unclear;
    if (with_point != with_comma && !mark) mark = {line, cell};
  } else if (is_text || !is_missing(cell)) {
    if (texts_++ == 0) {
      first_text_ = {line, cell};
      unit_ = unit_around_number(cell);
    }
    if (unit_ && unit_ != unit_around_number(cell)) unit_.reset();
  }
}

bool CsvColumn::settle() const {
  if (is_text || texts_ == 0) return is_text && !is_fixed_;
  const auto& [line, text] = numbers_ > 0 && numbers_ < texts_ ? first_number_ : first_text_;
  if (numbers_ >= texts_) fail(line, quote(text), " is not a number, as other cells are", kTextAdvice);
  if (numbers_ > 0) fail(line, quote(text), " is a number in a column of text", kTextAdvice);
  if (unit_) fail(line, quote(text), " is a number with a unit; remove ", quote(*unit_), kTextAdvice);
  return true;
}

// Among other words, "None" is one of them.
void CsvColumn::collect(const std::string& cell, int64_t line) {
  if (is_fixed_ || texts_ == 0 || cell.empty()) return;
  if (!is_text && is_missing(cell) && folded(cell) != "none") return;
  std::string label = composed(cell);
  if (look_up(label, labels.size() + 1) <= labels.size()) return;
  if (!is_text && labels.size() < kMostClasses) {
    const std::string key = folded(label.substr(0, label.find_last_not_of('.') + 1));
    if (const auto [twin, is_new] = spellings_.try_emplace(key, Witness{line, label}); !is_new) {
      fail(line, quote(label), " and ", quote(twin->second.text), " in line ", twin->second.line,
           " look like one label spelled in two ways", kTextAdvice);
    }
  }
  if (labels.size() == kMostClasses) labels.reserve(texts_);  // Growing would hold them twice.
  labels.push_back(std::move(label));
  if (2 * labels.size() > slots_.size()) index_labels();
}

void CsvColumn::sort_labels() {
  if (!is_fixed_) std::ranges::sort(labels);
  if (2 * labels.size() < labels.capacity()) labels.shrink_to_fit();
  index_labels();
}

std::optional<double> CsvColumn::value_of(const std::string& cell, int64_t line, char decimal) {
  if (const uint32_t place = labels.empty() ? 0 : look_up(composed(cell), 0); place != 0) return place - 1;
  const auto number = is_text ? std::nullopt : parse_number(cell, decimal);
  if (number || is_missing(cell)) return number;
  if (is_fixed_) fail(line, quote(cell), " is not among the labels that were given; add it to them");
  fail(line, quote(cell), " is not a number with a decimal ", decimal == '.' ? "point" : "comma");
}

uint32_t CsvColumn::look_up(const std::string& label, uint32_t place) {
  const uint64_t hash = std::hash<std::string>()(label);
  const uint32_t mask = slots_.size() - 1, tag = hash >> 32U & ~mask;
  for (size_t i = hash & mask;; i = (i + 1) & mask) {
    if (slots_[i] == 0 && place != 0) slots_[i] = tag | place;
    const uint32_t found = slots_[i] & mask;
    if (found == 0 || found == place || (slots_[i] == (tag | found) && labels[found - 1] == label))
      return found;
  }
}

void CsvColumn::index_labels() {
  slots_.assign(std::bit_ceil(2 * labels.size() + 4), 0);
  for (size_t i = 0; i < labels.size(); ++i) look_up(labels[i], i + 1);
}

}  // namespace eagre::io
