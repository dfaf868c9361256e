#include "tabular/problem.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <eagre/eagre.hpp>
#include <regex>
#include <set>
#include <sstream>

using namespace eagre;

namespace tabular {
namespace {

constexpr int64_t kRowsPerTestRow = 5;
// A target of whole numbers with no more values than this names classes.
constexpr int64_t kMostNumberedClasses = 10;
// Beyond the first number, or if most rows have a label of their own, a column holds identifiers or dates,
// from which nothing can be learned. Beyond the second, one-hot features are too large in any case.
constexpr int64_t kMostLabelsUnasked = 99;
constexpr int64_t kMostLabels = 1000;
constexpr size_t kShownLength = 40;

std::vector<std::string> split_names(const std::string& list) {
  std::vector<std::string> names;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream, name, ',');) names.push_back(name);
  return names;
}

std::optional<char> one_character(const std::string& flag, const std::string& value) {
  if (value.size() > 1) throw Error(flag + " takes one character, got " + value);
  return value.empty() ? std::nullopt : std::optional(value[0]);
}

io::Table read_table(const Source& source) {
  if (!source.header.empty() && source.header != "yes" && source.header != "no")
    throw Error("--header takes yes or no, got " + source.header);
  io::Table table =
      io::read_csv(source.path.empty() ? EAGRE_SAMPLE_DATA "/penguins/penguins.csv" : source.path,
                   {.ignored_columns = split_names(source.ignored_columns),
                    .text_columns = split_names(source.text_columns),
                    .encoding = source.encoding,
                    .separator = one_character("--separator", source.separator),
                    .quotes = source.has_plain_quotes ? std::optional(false) : std::nullopt,
                    .decimal = one_character("--decimal", source.decimal),
                    .header = source.header.empty() ? std::nullopt : std::optional(source.header == "yes"),
                    .skip_lines = source.skip_lines,
                    .allow_missing = source.skips_incomplete,
                    .dtype = kFloat64});
  table.values = table.values[~table.values.isnan().any(1)];
  if (table.values.size(0) < kRowsPerTestRow || table.values.size(1) < 2)
    throw Error("training needs at least " + std::to_string(kRowsPerTestRow) +
                " complete rows and 2 columns");
  return table;
}

// Such as 2024-01-31 or 31/1/24, perhaps with a time.
bool is_date(const std::string& label) {
  static const std::regex kDate(R"(\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b)");
  return std::regex_search(label.substr(0, kShownLength), kDate, std::regex_constants::match_continuous);
}

void check_column(const io::Table& table, int64_t index, bool is_asked_for) {
  const std::vector<std::string>& labels = table.labels[index];
  const std::string column = "column " + table.names[index], advice = "; leave it out with --ignore";
  if (table.values.select(1, index).isinf().any().item<bool>())
    throw Error(column + " holds an infinity" + advice);
  const int64_t count = std::ssize(labels);
  const bool holds_dates = count > 0 && std::ranges::all_of(labels, is_date);
  const bool is_doubtful = holds_dates || count > kMostLabelsUnasked ||
                           (count > kMostNumberedClasses && 2 * count > table.values.size(0));
  if (count <= kMostLabels && (!is_doubtful || is_asked_for)) return;
  throw Error(column + " has " + std::to_string(count) + " different " + (holds_dates ? "dates" : "labels") +
              ", such as " + labels[0].substr(0, kShownLength) + advice +
              (count > kMostLabels ? "" : ", or name it in --text-columns if they are classes"));
}

void check_columns(const io::Table& table, const Source& source) {
  std::set<int64_t> asked;
  const std::vector<std::string> ignored = split_names(source.ignored_columns);
  for (const std::string& name : split_names(source.text_columns)) {
    if (std::ranges::count(ignored, name) == 0) asked.insert(table.find(name));
  }
  for (int64_t i = 0; i < table.values.size(1); ++i) check_column(table, i, asked.contains(i));
}

// Returns the column with the mean and the deviation of its first `train_rows` taken out, and that deviation.
std::pair<Tensor, double> standardised(const Tensor& column, int64_t train_rows) {
  const auto [deviation, mean] = std_mean(column.slice(0, 0, train_rows));
  const double scale = deviation.item<double>() > 0 ? deviation.item<double>() : 1;
  return {((column - mean) / scale).to(kFloat32).unsqueeze(1), scale};
}

Tensor encode_features(const io::Table& table, int64_t target, int64_t train_rows) {
  std::vector<Tensor> parts;
  for (int64_t i = 0; i < table.values.size(1); ++i) {
    if (i == target) continue;
    const Tensor column = table.values.select(1, i);
    const int64_t labels = std::ssize(table.labels[i]);
    parts.push_back(labels > 0 ? one_hot(column.to(kInt64), labels).to(kFloat32)
                               : standardised(column, train_rows).first);
  }
  return cat(parts, 1);
}

}  // namespace

Problem load_problem(const Source& source) {
  if (!source.path.empty() && source.target.empty()) throw Error("name the column to predict with --target");
  io::Table table = read_table(source);
  check_columns(table, source);
  const int64_t target = table.find(source.target.empty() ? "species" : source.target);
  const int64_t rows = table.values.size(0);
  const int64_t train_rows = rows - rows / kRowsPerTestRow;
  table.values = table.values[randperm(rows)];

  Problem problem;
  const Tensor column = table.values.select(1, target);
  auto [distinct, targets, counts] = unique_all(column);
  if (distinct.size(0) < 2)
    throw Error("column " + table.names[target] + " has one value, so there is nothing to learn");
  if (!table.labels[target].empty() ||
      (distinct.size(0) <= kMostNumberedClasses && equal(distinct, distinct.round()))) {
    problem.classes = distinct.size(0);
  } else {
    std::tie(targets, problem.target_scale) = standardised(column, train_rows);
  }
  const Tensor features = encode_features(table, target, train_rows);
  problem.train = {features.slice(0, 0, train_rows), targets.slice(0, 0, train_rows)};
  problem.test = {features.slice(0, train_rows), targets.slice(0, train_rows)};

  const std::string kind = problem.classes > 0 ? std::to_string(problem.classes) + " classes" : "a quantity";
  std::printf("predicting %s (%s) from %" PRId64 " features of %" PRId64 " rows\n",
              table.names[target].c_str(), kind.c_str(), features.size(1), rows);
  return problem;
}

}  // namespace tabular
