#include "toolkit/io/csv/records.hpp"

#include <algorithm>
#include <utility>

#include "toolkit/io/csv/text.hpp"

namespace eagre::io {

size_t used_width(const std::vector<std::string>& cells) {
  size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool RecordReader::next(Record& record) {
  while (!rest_.empty()) {
    read_record(record);
    if (used_width(record.cells) > 0 || !record.fault.empty()) return true;
  }
  return false;
}

// The strings of the previous record are reused, so that a row costs no allocation.
void RecordReader::read_record(Record& record) {
  record.line = line_;
  record.fault = {};
  size_t count = 0;
  for (bool is_last = false; !is_last; ++count) {
    if (count == record.cells.size()) record.cells.emplace_back();
    while (separator_ != ' ' && rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with('"')) {
      record.cells[count] = trimmed(take_up_to_cell_end());
    } else if (const std::string_view fault = read_quoted(record.cells[count]); record.fault.empty()) {
      record.fault = fault;
      record.faulty_cell = count;
    }
    is_last = rest_.empty() || rest_[0] == '\n';
    if (!rest_.empty()) rest_.remove_prefix(1);
  }
  record.cells.resize(count);
  ++line_;
}

// Returns what is wrong with the cell, if anything.
std::string_view RecordReader::read_quoted(std::string& cell) {
  cell.clear();
  while (true) {
    const size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) {
      take_up_to_cell_end();
      return "a quote is never closed";
    }
    cell += rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    if (!rest_.starts_with('"')) break;
    cell += '"';
  }
  line_ += std::ranges::count(cell, '\n');
  cell = trimmed(cell);
  return trimmed(take_up_to_cell_end()).empty() ? "" : "text follows a closing quote";
}

std::string_view RecordReader::take_up_to_cell_end() {
  size_t length = 0;
  while (length < rest_.size() && rest_[length] != separator_ && rest_[length] != '\n') ++length;
  return std::exchange(rest_, rest_.substr(length)).substr(0, length);
}

}  // namespace eagre::io
