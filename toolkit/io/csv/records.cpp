#include "toolkit/io/csv/records.hpp"

#include <algorithm>
#include <utility>

#include "toolkit/io/csv/cell.hpp"

namespace eagre::io {

constexpr size_t kNowhere = std::string::npos;

RecordReader::RecordReader(const InputFile& file, CsvOptions options)
    : options_(std::move(options)), lines_(file, options_.encoding) {
  while (lines_.number() < options_.skip_lines && lines_.next(rest_)) continue;
}

// The strings of the previous record are reused, so that a row costs no allocation.
bool RecordReader::next(Record& record) {
  if (!lines_.next(rest_)) return false;
  record = {lines_.number(),        0, std::move(record.cells), 0, {}, rest_.starts_with('"'),
            rest_.starts_with("# ")};
  for (size_t count = 1;; ++count, rest_.remove_prefix(1)) {
    if (count > record.cells.size()) record.cells.emplace_back();
    if (const auto fault = read_cell(record.cells[count - 1]); !fault.empty() && record.fault.empty())
      record.fault =
          core::text("line ", record.line, ", column ", count, ": ", fault, "; see the quotes option");
    if (!record.cells[count - 1].empty()) record.width = count;
    if (!rest_.empty()) continue;
    record.cells.resize(count);
    record.last_line = lines_.number();
    return true;
  }
}

// Returns what is wrong with the cell, if anything. Many programs that write tabs never quote, so between
// tabs a quote may be part of the text.
std::string_view RecordReader::read_cell(std::string& cell) {
  if (options_.separator == ' ') rest_ = trimmed(rest_);
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  const std::string_view start = rest_;
  const int64_t first_line = lines_.number();
  const bool may_be_text = options_.separator == '\t' && !options_.quotes;
  if (rest_.starts_with('"') && options_.quotes != false) {
    cell.clear();
    do {  // Two quotes stand for one.
      rest_.remove_prefix(1);
      for (; rest_.find('"') == kNowhere; cell += '\n') {
        cell += std::exchange(rest_, {});
        if (!lines_.next(rest_)) return "a quote is never closed";
      }
      cell += rest_.substr(0, rest_.find('"') + 1);
      rest_.remove_prefix(rest_.find('"') + 1);
    } while (rest_.starts_with('"'));
    cell = trimmed(cell.substr(0, cell.size() - 1));
    if (may_be_text && lines_.number() > first_line && cell.find('\t') != kNowhere)
      return "a quote encloses rows";
    if (trimmed(take_up_to_cell_end()).empty()) return {};
    if (!may_be_text || lines_.number() > first_line) return "text follows a closing quote";
    rest_ = start;
  }
  cell = trimmed(take_up_to_cell_end());
  return {};
}

std::string_view RecordReader::take_up_to_cell_end() {
  const char separator = options_.separator.value_or(kNoSeparator);
  const size_t end = separator == ' ' ? rest_.find_first_of(" \t") : rest_.find(separator);
  return std::exchange(rest_, rest_.substr(std::min(end, rest_.size()))).substr(0, end);
}

}  // namespace eagre::io
