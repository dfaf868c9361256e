#include "toolkit/io/csv/layout.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "toolkit/io/csv/cell.hpp"

namespace eagre::io {
namespace {

// Enough for the rows of a table to outnumber the lines above it.
constexpr size_t kSampledRecords = 200;
// Among equals the first wins: commas also occur within numbers and text.
constexpr std::string_view kSeparators = "\t;|,";

std::vector<Record> sample(RecordReader reader) {
  std::vector<Record> records;
  for (Record record; records.size() < kSampledRecords && reader.next(record);) records.push_back(record);
  return records;
}

// How many records agree on a number of cells above one. Sound quotes count for more.
size_t agreement(const std::vector<Record>& records) {
  std::map<size_t, size_t> votes;
  size_t most = 0;
  for (const Record& record : records) {
    if (record.cells.size() > 1 && !record.is_comment())
      most = std::max(most, votes[record.cells.size()] += record.fault.empty() ? 2 : 1);
  }
  return most;
}

RecordReader open_records(std::string_view text, const CsvOptions& options) {
  int64_t line = 1;
  const auto skip_line = [&] {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    ++line;
  };
  while (line <= options.skip_lines && !text.empty()) skip_line();
  std::optional<char> separator = options.separator;
  // Excel takes the separator from such a line.
  if (text.starts_with("sep=") && text.find('\n') == 5) {
    separator = separator.value_or(text[4]);
    skip_line();
  }
  if (separator) return {text, line, *separator};
  separator = RecordReader::kNoSeparator;
  size_t best = 0;
  for (const char candidate : kSeparators) {
    const size_t score = agreement(sample({text, line, candidate}));
    if (score > best) separator = candidate;
    best = std::max(best, score);
  }
  return {text, line, *separator};
}

size_t count_filled(const Record& record) {
  return record.cells.size() - static_cast<size_t>(std::ranges::count(record.cells, ""));
}

// The most cells that a record fills, among those of the commonest length.
size_t table_width(const std::vector<Record>& records) {
  std::map<size_t, size_t> votes;
  size_t length = 0;
  for (const Record& record : records) {
    if (++votes[record.cells.size()] >= votes[length]) length = record.cells.size();
  }
  size_t width = 0;
  for (const Record& record : records) {
    if (record.cells.size() == length) width = std::max(width, count_filled(record));
  }
  return width;
}

// A title is shorter than a row, or fills at most half of the columns. A header may leave its first cell
// empty, for row names.
bool is_title(const Record& record, size_t width) {
  const size_t filled = count_filled(record);
  if (record.cells.size() < width) return true;
  return 2 * filled <= width && !(record.cells[0].empty() && filled + 1 == width);
}

bool holds_numbers(std::span<const Record> rows, size_t column) {
  return std::ranges::any_of(rows, [column](const Record& row) {
    return column < row.cells.size() && is_number(row.cells[column]);
  });
}

// A header has no numbers, and a row of data has no text above numbers.
bool is_header(const InputFile& file, const Record& first, std::span<const Record> rows) {
  const auto number = std::ranges::find_if(first.cells, is_number);
  if (number == first.cells.end()) return !std::ranges::all_of(first.cells, is_missing);
  for (size_t column = 0; column < first.cells.size(); ++column) {
    const std::string& cell = first.cells[column];
    if (is_number(cell) || is_missing(cell) || !holds_numbers(rows, column)) continue;
    file.fail("line ", first.line, ", column ", column + 1, ": ", quote(cell),
              " stands above numbers like a name, but ", quote(*number),
              " in the same line is a number; say with the header option which the line is");
  }
  return false;
}

}  // namespace

CsvLayout find_layout(const InputFile& file, std::string_view text, const CsvOptions& options) {
  RecordReader rows = open_records(text, options);
  const std::vector<Record> records = sample(rows);
  const size_t width = table_width(records);
  const auto first = std::ranges::find_if(records, [&](const Record& record) {
    return !record.is_comment() &&
           (options.header == false || !record.fault.empty() || !is_title(record, width));
  });
  if (first == records.end()) file.fail("it holds no table");
  if (!first->fault.empty())
    file.fail("line ", first->line, ", column ", first->faulty_cell + 1, ": ", first->fault);

  const bool has_header =
      options.header ? *options.header : is_header(file, *first, {first + 1, records.end()});
  if (const auto title = std::find_if_not(records.begin(), first, std::mem_fn(&Record::is_comment));
      title != first && !has_header) {
    file.fail("line ", title->line, " fills ", count_filled(*title), " of ", width,
              " columns and no header follows, so it "
              "may be a title, a header or data; set the skip_lines, separator or header option");
  }
  Record skipped;
  for (auto count = first - records.begin() + (has_header ? 1 : 0); count > 0; --count) rows.next(skipped);
  return {has_header ? first->cells : std::vector<std::string>(first->cells.size()), first->line, rows};
}

}  // namespace eagre::io
