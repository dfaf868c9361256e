// Finding the table in a file: its separator, its header and its first row.
#include <algorithm>
#include <set>
#include <span>

#include "toolkit/io/csv/cell.hpp"
#include "toolkit/io/csv/records.hpp"

namespace eagre::io {
namespace {

using Rows = std::span<const Record>;
using Cell = const std::string&;

// Enough for the rows of a table to outnumber the lines above it.
constexpr size_t kSampledRecords = 200;
constexpr size_t kLongRise = 6;  // One row in 720 has it by chance.

// The first records that are not empty. Of the notes at the top, only the last is kept.
std::vector<Record> sample(const InputFile& file, CsvOptions options, char separator) {
  options.separator = separator;
  RecordReader reader(file, options);
  std::vector<Record> records;
  for (Record next; records.size() < kSampledRecords && reader.next(next);) {
    if (next.is_note && records.size() == 1 && records[0].is_note) records.clear();
    if (next.width > 0 || !next.fault.empty() || next.is_quoted) records.push_back(next);
  }
  return records;
}

size_t count_numbers(const Record& row) { return std::ranges::count_if(row.cells, is_number); }
bool is_name(Cell cell) { return !is_missing(cell) && !is_number(cell); }
bool is_whole(Cell cell) { return cell.find_first_not_of("0123456789") == std::string::npos; }
bool is_year(Cell cell) { return is_whole(cell) && cell.size() == 4 && cell >= "1800" && cell <= "2200"; }
bool names_number(Cell cell, Cell below) { return is_name(cell) && is_number(below); }
bool holds_separator(Cell cell) { return cell.find_first_of(",;|") != std::string::npos && !is_number(cell); }
size_t count_filled(const Record& row) { return row.cells.size() - std::ranges::count(row.cells, ""); }
bool is_sparse(const Record& row, size_t width) { return 2 * count_filled(row) <= width; }

// Whether `holds` for some cell of the first row and one below it.
bool stands_above(Rows rows, const std::function<bool(Cell, Cell)>& holds) {
  return std::ranges::any_of(rows.subspan(1), [&, &top = rows[0].cells](const Record& row) {
    const auto [cell, below] = std::ranges::mismatch(top, row.cells, std::not_fn(holds));
    return cell != top.end() && below != row.cells.end();
  });
}

// How many records agree on a length, with sound quotes counting double, and then whether none, some or all
// of the cells are numbers. Spaces also stand between words, so they count only around numbers.
std::pair<size_t, int> fitness(Rows records, bool is_space) {
  std::map<size_t, size_t> votes;
  size_t most = 0, cells = 0, numbers = 0;
  for (const Record& record : records) {
    const size_t count = count_numbers(record);
    if (record.cells.size() < 2 || record.is_note) continue;
    if (is_space && (count == 0 || std::ranges::any_of(record.cells, holds_separator))) continue;
    most = std::max(most, votes[record.cells.size()] += record.fault.empty() ? 2 : 1);
    numbers += count;
    cells += count > 0 ? count_filled(record) : 0;
  }
  if (is_space && most + 1 < records.size()) return {};
  return {most, numbers <= (is_space ? cells / 2 : 0) ? 0 : numbers < cells ? 1 : 2};
}

char find_separator(const InputFile& file, const CsvOptions& options) {
  std::map<std::pair<size_t, int>, std::string> ranking;
  const auto fit_of = [&](char mark) { return fitness(sample(file, options, mark), mark == ' '); };
  for (const char mark : std::string("\t,;| ")) ranking[fit_of(mark)] += mark;
  auto [fit, marks] = *ranking.rbegin();
  if (marks == "|" && fit_of(',').first == fit.first) marks = ",|";  // Bars also join the items of a list.
  if (fit.first > 0 && marks.size() > 1 && marks[0] != '\t')         // Text seldom holds a tab.
    file.fail("any of ", quote(marks), " may separate its cells; set the separator option");
  return fit.first > 0 ? marks[0] : kNoSeparator;
}

std::vector<double> rising_numbers(const Record& row) {
  std::vector<double> numbers;
  for (Cell cell : row.cells) {
    if (const auto number = parse_number(cell, '.')) numbers.push_back(*number);
  }
  if (std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end()) numbers.clear();
  return numbers;
}

// Whether there are `least` rising numbers or more, and they count from `first`.
bool counts_from(double first, int64_t least, const std::vector<double>& steps) {
  return std::ssize(steps) >= least && steps[0] == first && steps[1] == first + 1 &&
         steps.back() + 1 == first + std::ssize(steps);
}

// Columns are named by positions from 0, or from 1 after a column of names, by years above other values, and
// by steps such as wavelengths: integers above fractions, or a long rise that no other row has.
bool has_numbered_names(Rows rows) {
  if (rows.size() == 1 || std::ranges::count(rows, rows[0].cells, &Record::cells) > 1) return false;
  const auto only_names_are = [&](bool (*is)(Cell)) {
    const auto is_unlike = [&](Cell cell) { return is_number(cell) && !is(cell); };
    const auto is_like = [&](const Record& row) { return std::ranges::none_of(row.cells, is_unlike); };
    return is_like(rows[0]) && 2 * std::ranges::count_if(rows.subspan(1), is_like) < std::ssize(rows);
  };
  const std::vector<double> steps = rising_numbers(rows[0]);
  const auto rises_too = [&](const Record& row) { return rising_numbers(row).size() == steps.size(); };
  return counts_from(0, 2, steps) || (counts_from(1, 3, steps) && !is_number(rows[0].cells[0])) ||
         only_names_are(is_year) ||
         ((steps.size() > 1 || steps == std::vector{0.0}) && only_names_are(is_whole)) ||
         (steps.size() >= kLongRise && std::ranges::none_of(rows.subspan(1), rises_too));
}

bool is_header(const InputFile& file, Rows rows) {
  const Record& first = rows[0];
  const auto doubt = [&](bool holds, std::string_view cause) {
    if (holds) file.fail("line ", first.line, " ", cause, "; say with the header option whether it is one");
  };
  if (count_numbers(first) > 0) {
    doubt(stands_above(rows, names_number), "has numbers, as data has, and text above numbers, as a header");
    doubt(has_numbered_names(rows), "has numbers that look like a header");
    return false;
  }
  if (stands_above(rows, names_number)) return true;
  doubt(stands_above(rows, [](Cell a, Cell b) { return is_name(a) && a == b; }),
        "has text that recurs below, unlike a header");
  doubt(is_name(first.cells[0]) &&
            (is_sparse(first, rows.back().width) || std::ranges::any_of(rows, count_numbers)),
        "leaves columns unnamed, so it may be a title for skip_lines, data or a header");
  return !std::ranges::all_of(first.cells, is_missing);
}

// R writes no name for its column of row names. They differ from one another, and are text or count the rows.
bool lacks_name_for_rows(Rows rows, size_t width, const CsvOptions& given) {
  std::set<std::string> seen;
  const auto is_named = [&](const Record& row) {
    Cell name = row.cells[0];
    return seen.insert(name).second &&
           (row.is_quoted || is_name(name) || name == std::to_string(seen.size()));
  };
  const bool is_plain = count_numbers(rows[0]) == 0 && (width > 2 || rows[0].is_quoted);
  return rows[0].cells.size() + 1 == width && given.header != false &&
         ((given.header && given.separator) || (is_plain && std::ranges::all_of(rows.subspan(1), is_named)));
}

// `numpy.savetxt` writes its header as a note.
bool is_header_note(const InputFile& file, const Record& note, Rows rows, std::optional<bool> header) {
  const size_t numbers = count_numbers(rows[0]);
  if (numbers == 0 && stands_above(rows, names_number)) return false;
  const bool fits = note.cells.size() == rows[0].cells.size();
  const bool names_follow = numbers == 0 || stands_above(rows, names_number) || has_numbered_names(rows);
  if (header == true ? !fits && numbers == rows[0].width
                     : fits && (count_numbers(note) > 0 || (!header && names_follow)))
    file.fail("line ", note.line,
              " may be a note or the header, or a row to quote; set skip_lines or header");
  return fits && header != false;
}

}  // namespace

Record find_layout(const InputFile& file, CsvOptions& options) {
  const CsvOptions given = options;
  // Excel takes the separator from such a line.
  if (Record top; RecordReader(file, {.encoding = given.encoding}).next(top) &&
                  top.cells[0].starts_with("sep=") && top.cells[0].size() <= 5) {
    options.separator = given.separator.value_or((top.cells[0] + '\t')[4]);
    options.skip_lines = std::max<int64_t>(given.skip_lines, 1);
  }
  if (!options.separator) options.separator = find_separator(file, options);
  std::vector<Record> records = sample(file, options, *options.separator);
  const bool has_note = !records.empty() && records[0].is_note;
  if (has_note && options.separator == ' ') {
    records[0].cells.erase(records[0].cells.begin());
    records[0].width = records[0].cells.size();
  }
  Rows rows = Rows(records).subspan(static_cast<size_t>(has_note));
  if (rows.empty()) file.fail("it holds no table");
  std::map<size_t, size_t> votes;
  size_t length = 0, width = 0;
  for (const Record& row : rows)
    length = ++votes[row.cells.size()] >= votes[length] ? row.cells.size() : length;
  for (const Record& row : rows) width = std::max(width, row.cells.size() == length ? row.width : 0);

  // Titles are passed over only if a header plainly follows.
  const auto is_title = [&](const Record& row) {
    return (row.cells.size() < width || is_sparse(row, width)) && count_numbers(row) == 0 &&
           !row.cells[0].empty();
  };
  const Rows rest(std::ranges::find_if_not(rows, is_title), rows.end());
  if (!rest.empty() && given.header != false && count_numbers(rest[0]) == 0 &&
      stands_above(rest, names_number))
    rows = rest;
  Record header = rows[0];
  if (!header.fault.empty()) file.fail(header.fault);

  if (lacks_name_for_rows(rows, width, given)) {
    header.cells.emplace(header.cells.begin());
    ++header.width;
  } else if (header.cells.size() < width) {
    file.fail("line ", header.line, " fills ", header.cells.size(), " of ", width,
              " columns, so it may be a title, a header or data; set skip_lines, separator or header");
  } else if (has_note && is_header_note(file, records[0], rows, given.header)) {
    header = records[0];
    if (header.cells[0].starts_with('#')) header.cells[0] = trimmed(header.cells[0].substr(1));
  } else if (given.header ? !*given.header : !is_header(file, rows)) {
    options.skip_lines = header.line - 1;
    return {header.line, header.line, std::vector<std::string>(header.cells.size()), header.cells.size()};
  }
  options.skip_lines = header.last_line;
  return header;
}

}  // namespace eagre::io
