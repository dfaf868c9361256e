// A first pass over the rows learns what each column holds and which decimal mark the file uses. A second
// collects the labels, if there are any, and the last fills the tensor.
#include <algorithm>
#include <cmath>

#include "eagre/ops/creation.hpp"
#include "toolkit/io/csv/cell.hpp"
#include "toolkit/io/csv/column.hpp"
#include "toolkit/io/csv/records.hpp"

namespace eagre::io {
namespace {

constexpr std::string_view kOp = "read_csv";
constexpr size_t kMostNamesShown = 30;

using Columns = std::vector<CsvColumn>;

size_t find_name(std::string_view context, const std::vector<std::string>& names, const std::string& name) {
  const auto key_of = [is_exact = std::ranges::count(names, name) > 0](const std::string& text) {
    std::string key = is_exact ? text : folded(text);
    std::erase_if(key, [&](char c) { return !is_exact && (c == ' ' || c == '_' || c == '-' || c == '#'); });
    return key;
  };
  std::vector<size_t> matches;
  std::string list;
  for (size_t i = 0; i < names.size(); ++i) {
    if (key_of(names[i]) == key_of(name)) matches.push_back(i + 1);
    if (i <= kMostNamesShown) list += (i > 0 ? ", " : "") + (i < kMostNamesShown ? quote(names[i]) : "...");
  }
  if (matches.empty()) fail(context, "there is no column ", quote(name), "; the columns are ", list);
  if (matches.size() == 1) return matches[0] - 1;
  fail(context, "columns ", matches[0], " and ", matches[1], " both go by ", quote(name), "; rename one");
}

std::string name_of(const CsvColumn& column) {
  return column.name.empty() ? std::to_string(column.position + 1) : column.name;
}

// Also tells whether the options make the first column text, be it chosen or not.
std::pair<Columns, bool> choose_columns(const InputFile& file, const Record& header,
                                        const CsvOptions& options) {
  Columns all, chosen;
  for (const std::string& name : header.cells) all.emplace_back(file, all.size(), composed(name));
  std::vector<std::string> names(all.size());
  std::ranges::transform(all, names.begin(), name_of);
  const auto find = std::bind_front(find_name, core::text(kOp, ": ", file.path()), names);
  for (const std::string& name : options.text_columns) all[find(name)].is_text = true;
  for (const auto& [name, labels] : options.labels) all[find(name)].fix_labels(labels);
  for (const std::string& name : options.columns) chosen.push_back(all[find(name)]);
  const bool begins_with_text = all[0].is_text;
  if (chosen.empty()) chosen = std::move(all);
  for (const std::string& name : options.ignored_columns)
    std::erase_if(chosen, [position = find(name)](auto& column) { return column.position == position; });
  return {std::move(chosen), begins_with_text};
}

// Calls `visit(column, cell, line)` for each cell. Returns the number of rows, and the first cell of the
// last. An empty row counts once another follows, and a blank line is one only in a single column.
template <class Visit>
std::pair<int64_t, Witness> for_each_cell(const InputFile& file, const Record& header,
                                          const CsvOptions& options, Columns& columns, const Visit& visit) {
  const size_t width = header.cells.size();
  int64_t count = 0, empties = 0, empty_line = 0;
  Witness last{};
  RecordReader reader(file, options);
  for (Record row; reader.next(row);) {
    if (!row.fault.empty()) file.fail(row.fault);
    if (row.width == 0 && !(row.is_quoted && width == 1)) {
      if ((row.cells.size() > 1 || width == 1) && empties++ == 0) empty_line = row.line;
      continue;
    }
    if (row.width > width || row.cells.size() < header.width) {
      file.fail("line ", row.line, " has ", row.cells.size(), " cells, but line ", header.line, " has ",
                width, row.width > width ? "; a cell that holds the separator needs quotes" : "");
    }
    row.cells.resize(width);
    for (count += empties + 1; empties > 0; --empties) {
      for (CsvColumn& column : columns) visit(column, "", empty_line);
    }
    for (CsvColumn& column : columns) visit(column, row.cells[column.position], row.line);
    last = {row.line, std::move(row.cells[0])};
  }
  return {count, last};
}

char settle_decimal(const Columns& columns, char separator) {
  const auto point = std::ranges::find_if(columns, [](auto& column) { return column.point.has_value(); });
  for (const CsvColumn& column : columns) {
    if (!column.comma) continue;
    if (point == columns.end() && separator != ',') return ',';
    const auto& [line, text] = *column.comma;
    if (point == columns.end())
      column.fail(line, quote(text), " may be a list, or need the decimal option", kTextAdvice);
    column.fail(line, quote(text), " has a decimal comma, but ", quote(point->point->text), " in line ",
                point->point->line, " has a decimal point", kTextAdvice);
  }
  // The programs that separate cells by commas or spaces write decimal points.
  const bool trusts_points = separator == ',' || separator == ' ' || separator == kNoSeparator;
  for (const CsvColumn& column : columns) {
    if (point != columns.end() || !column.unclear) continue;
    if (const auto& [line, text] = *column.unclear; !trusts_points || text.find(',') != std::string::npos)
      column.fail(line, "the mark in ", quote(text),
                  " may begin decimals or group thousands; set the decimal option");
  }
  return '.';
}

double stored_value(CsvColumn& column, const std::string& cell, int64_t line, const CsvOptions& options) {
  constexpr double kLargestExactFloat = 1U << 24U;
  const std::optional<double> value = column.value_of(cell, line, *options.decimal);
  if (!value && !options.allow_missing)
    column.fail(line, cell.empty() ? "the cell is empty" : quote(cell) + " stands for a missing value",
                "; see allow_missing");
  if (!value || std::abs(*value) <= kLargestExactFloat) return value.value_or(NAN);
  const double stored = options.dtype == kFloat32 ? static_cast<float>(*value) : *value;
  const std::string_view advice = options.dtype == kFloat32 ? "; set the dtype option to kFloat64" : "";
  if (column.labels.empty() ? std::isinf(stored) && cell.find_first_of("iI") == std::string::npos
                            : stored != *value)
    column.fail(line, column.labels.empty() ? "" : "the code of ", quote(cell), " is too large for ",
                options.dtype, advice);
  if (column.labels.empty() && *value == std::trunc(*value) && is_rounded_integer(cell, stored))
    column.fail(line, "the integer ", quote(cell), " would be rounded in ", options.dtype, advice,
                kTextAdvice);
  return stored;
}

Table read_table(const InputFile& file, CsvOptions options) {
  if (std::ranges::any_of(std::array{"PK\3\4", "\xD0\xCF\x11\xE0", "BZh9", "\3757zXZ"},
                          [&](auto* mark) { return file.starts_with(mark); }))
    file.fail("it is a workbook or an archive, not text; unpack it, or save the sheet as CSV");
  const Record header = find_layout(file, options);
  auto choice = choose_columns(file, header, options);
  Columns& columns = choice.first;
  const auto pass = [&](auto visit) { return for_each_cell(file, header, options, columns, visit); };
  const auto [rows, last] = pass(std::mem_fn(&CsvColumn::observe));
  if (rows == 0) file.fail("it has a header in line ", header.line, " but no rows");
  const std::string word = choice.second ? "" : folded(last.text.substr(0, last.text.find(':')));
  if (word == "total" || word == "totals" || word == "grand total")
    file.fail("line ", last.line, ": ", quote(last.text), " may begin a row of sums; remove it", kTextAdvice);
  if (options.columns.empty()) std::erase_if(columns, [](auto& c) { return c.name.empty() && c.is_blank; });
  if (std::ranges::count_if(columns, &CsvColumn::settle) > 0) pass(std::mem_fn(&CsvColumn::collect));
  std::ranges::for_each(columns, &CsvColumn::sort_labels);
  if (!options.decimal) options.decimal = settle_decimal(columns, *options.separator);

  Table table{.values = empty({rows, std::ssize(columns)}, options.dtype)};
  void* const values = table.values.transient_data();
  int64_t next = 0;
  pass([&](CsvColumn& column, const std::string& cell, int64_t line) {
    const double value = stored_value(column, cell, line, options);
    if (next++ >= table.values.numel()) return;
    if (options.dtype == kFloat32) static_cast<float*>(values)[next - 1] = static_cast<float>(value);
    if (options.dtype == kFloat64) static_cast<double*>(values)[next - 1] = value;
  });
  if (next != table.values.numel()) file.fail("the file changed while it was read");
  for (CsvColumn& column : columns) {
    table.names.push_back(name_of(column));
    table.labels.push_back(std::move(column.labels));
  }
  return table;
}

}  // namespace

int64_t Table::find(std::string_view name) const { return find_name("Table", names, std::string(name)); }

LabelsByName Table::labels_by_name() const {
  LabelsByName result;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!labels[i].empty()) result[names[i]] = labels[i];
  }
  return result;
}

Table read_csv(const std::string& path, const CsvOptions& options) {
  if (options.dtype != kFloat32 && options.dtype != kFloat64)
    fail(kOp, "the dtype must be float32 or float64, got ", options.dtype);
  if (const char mark = options.decimal.value_or('.'); mark != '.' && mark != ',')
    fail(kOp, "the decimal mark must be '.' or ',', got ", quote({&mark, 1}));
  if (options.separator == '"') fail(kOp, "the separator cannot be a quote");
  if (options.skip_lines < 0) fail(kOp, "skip_lines must not be negative, got ", options.skip_lines);
  return naming_the_file(kOp, path, [&] { return read_table(InputFile(kOp, path), options); });
}

}  // namespace eagre::io
