// A first pass over the rows learns what each column holds and which decimal mark the file uses. A second
// fills the tensor.
#include "eagre/io/csv.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "eagre/ops/creation.hpp"
#include "toolkit/io/csv/column.hpp"
#include "toolkit/io/csv/layout.hpp"
#include "toolkit/io/csv/text.hpp"

namespace eagre::io {
namespace {

constexpr std::string_view kOp = "read_csv";

using Columns = std::vector<CsvColumn>;

void check_options(const CsvOptions& options) {
  if (options.dtype != kFloat32 && options.dtype != kFloat64)
    fail(kOp, "the dtype must be float32 or float64, got ", options.dtype);
  if (const char mark = options.decimal.value_or('.'); mark != '.' && mark != ',')
    fail(kOp, "the decimal mark must be '.' or ',', got ", quote({&mark, 1}));
  if (options.separator == '"') fail(kOp, "the separator cannot be a quote");
  if (options.skip_lines < 0) fail(kOp, "skip_lines must not be negative, got ", options.skip_lines);
}

std::string name_or_number(const std::string& name, size_t position) {
  return name.empty() ? std::to_string(position + 1) : name;
}

Columns choose_columns(const InputFile& file, const std::string& path, const CsvLayout& layout,
                       const CsvOptions& options) {
  std::vector<std::string> names;
  names.reserve(layout.names.size());
  for (const std::string& name : layout.names) names.push_back(name_or_number(name, names.size()));
  const auto positions_of = [&](const std::vector<std::string>& wanted) {
    std::vector<size_t> positions(wanted.size());
    std::ranges::transform(wanted, positions.begin(), [&](const std::string& name) {
      return find_name(core::text(kOp, ": ", path), names, name);
    });
    return positions;
  };
  std::vector<size_t> chosen = positions_of(options.columns);
  if (chosen.empty()) {
    chosen.resize(names.size());
    std::iota(chosen.begin(), chosen.end(), 0);
  }
  for (const size_t ignored : positions_of(options.ignored_columns)) std::erase(chosen, ignored);
  const std::vector<size_t> texts = positions_of(options.text_columns);
  Columns columns;
  for (const size_t position : chosen)
    columns.emplace_back(file, position, layout.names[position], std::ranges::count(texts, position) > 0);
  return columns;
}

// Calls `visit(record)` for each row, after checking its form.
template <class Visit>
void for_each_row(const InputFile& file, const CsvLayout& layout, const Visit& visit) {
  const size_t width = layout.names.size();
  // A header that ends in separators does not oblige the rows to.
  const size_t named = used_width(layout.names);
  RecordReader rows = layout.rows;
  for (Record row; rows.next(row);) {
    if (!row.fault.empty()) file.fail("line ", row.line, ", column ", row.faulty_cell + 1, ": ", row.fault);
    if (used_width(row.cells) > width || row.cells.size() < (named > 0 ? named : width)) {
      file.fail("line ", row.line, " has ", row.cells.size(), " cells, but line ", layout.first_line, " has ",
                width, row.cells.size() > width ? "; a cell that holds the separator needs quotes" : "");
    }
    row.cells.resize(width);
    visit(row);
  }
}

// Returns the number of rows.
int64_t observe_rows(const InputFile& file, const CsvLayout& layout, Columns& columns) {
  int64_t count = 0;
  std::optional<Witness> last;
  for_each_row(file, layout, [&](const Record& row) {
    for (CsvColumn& column : columns) column.observe(row.cells[column.position()], row.line);
    last = {row.line, row.cells[0]};
    ++count;
  });
  if (!last) file.fail("it has a header in line ", layout.first_line, " but no rows");
  if (const std::string word = lower_case(last->text);
      word == "total" || word == "totals" || word == "grand total")
    file.fail("line ", last->line, ", column 1: ", quote(last->text),
              " looks like a row of sums, not of data; remove it");
  return count;
}

// The first column that has a witness of this kind, and the witness.
std::pair<const CsvColumn*, Witness> find_mark(const Columns& columns,
                                               std::optional<Witness> CsvColumn::Marks::*kind) {
  for (const CsvColumn& column : columns) {
    if (const auto& witness = column.marks().*kind) return {&column, *witness};
  }
  return {};
}

char settle_decimal(const Columns& columns, char separator) {
  const auto [point_column, point] = find_mark(columns, &CsvColumn::Marks::point);
  const auto [comma_column, comma] = find_mark(columns, &CsvColumn::Marks::comma);
  if (point_column != nullptr && comma_column != nullptr) {
    comma_column->fail(comma.line, quote(comma.text), " has a decimal comma, but ", quote(point.text),
                       " in line ", point.line, " has a decimal point");
  }
  if (point_column != nullptr || comma_column != nullptr) return point_column != nullptr ? '.' : ',';
  // Where commas separate the cells, or nothing does, a point is a decimal point.
  const bool trusts_points = separator == ',' || separator == RecordReader::kNoSeparator;
  for (const CsvColumn& column : columns) {
    const std::optional<Witness>& unclear = column.marks().unclear;
    if (!unclear || (trusts_points && unclear->text.find(',') == std::string::npos)) continue;
    column.fail(
        unclear->line, "the mark in ", quote(unclear->text),
        " may begin decimals or group thousands, and no other cell shows which; set the decimal option");
  }
  return '.';
}

template <class T>
void fill_values(T* next, const InputFile& file, const CsvLayout& layout, const Columns& columns,
                 const CsvOptions& options) {
  const char decimal = options.decimal ? *options.decimal : settle_decimal(columns, layout.rows.separator());
  for_each_row(file, layout, [&](const Record& row) {
    for (const CsvColumn& column : columns) {
      const std::string& cell = row.cells[column.position()];
      const std::optional<double> value = column.value_of(cell, row.line, decimal);
      if (!value && !options.allow_missing)
        column.fail(row.line,
                    cell.empty() ? "the cell is empty" : quote(cell) + " stands for a missing value");
      if (value && std::abs(*value) > std::numeric_limits<T>::max())
        column.fail(row.line, quote(cell), " is too large for float32; read it as float64");
      *next++ = static_cast<T>(value.value_or(NAN));
    }
  });
}

}  // namespace

int64_t Table::find(std::string_view name) const {
  return static_cast<int64_t>(find_name("Table", names, name));
}

Table read_csv(const std::string& path, const CsvOptions& options) {
  check_options(options);
  const InputFile file(kOp, path);
  const std::string text = read_text(file);
  const CsvLayout layout = find_layout(file, text, options);
  Columns columns = choose_columns(file, path, layout, options);
  const int64_t rows = observe_rows(file, layout, columns);
  if (options.columns.empty())
    std::erase_if(columns,
                  [](const CsvColumn& column) { return column.name().empty() && column.is_blank(); });

  Table table;
  for (CsvColumn& column : columns) {
    table.names.push_back(name_or_number(column.name(), column.position()));
    table.labels.push_back(column.settle_labels());
  }
  table.values = empty({rows, std::ssize(columns)}, options.dtype);
  if (options.dtype == kFloat32) {
    fill_values(table.values.data_ptr<float>(), file, layout, columns, options);
  } else {
    fill_values(table.values.data_ptr<double>(), file, layout, columns, options);
  }
  return table;
}

}  // namespace eagre::io
