#include "toolkit/io/csv/cell.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace eagre::io {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMinusSign = "\xE2\x88\x92";

// `word` is in lower case.
bool spells(std::string_view cell, std::string_view word) {
  return std::ranges::equal(cell, word, [](char letter, char lower) {
    return letter == lower || (letter >= 'A' && letter <= 'Z' && letter - 'A' + 'a' == lower);
  });
}

std::optional<double> parse_plain(std::string_view text, char decimal) {
  double value = 0;
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const auto [end, error] =
      fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, format);
  const bool is_valid = error == std::errc() || error == std::errc::result_out_of_range;
  if (!is_valid || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

size_t count_digits(std::string_view text) { return std::min(text.find_first_not_of(kDigits), text.size()); }

// `text` without the marks between its groups of three digits, or nothing if it has no such groups.
std::optional<std::string> ungrouped(std::string_view text, std::string_view mark) {
  const size_t leading = count_digits(text);
  if (leading == 0 || leading > 3 || text[0] == '0' || !text.substr(leading).starts_with(mark)) return {};
  std::string digits(text.substr(0, leading));
  for (text.remove_prefix(leading); text.starts_with(mark); text.remove_prefix(3)) {
    text.remove_prefix(mark.size());
    if (count_digits(text) != 3) return {};
    digits += text.substr(0, 3);
  }
  return digits.append(text);
}

std::optional<double> parse_unsigned(std::string_view text, char decimal) {
  if (text.starts_with('-')) return {};
  if (const auto value = parse_plain(text, decimal)) return value;
  for (const std::string_view mark : {decimal == '.' ? "," : ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF"}) {
    if (const auto digits = ungrouped(text, mark)) return parse_plain(*digits, decimal);
  }
  return {};
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, char decimal) {
  if (spells(cell, "true")) return 1;
  if (spells(cell, "false")) return 0;
  if (cell.starts_with('+')) return parse_unsigned(cell.substr(1), decimal);
  const size_t sign = cell.starts_with('-') ? 1 : cell.starts_with(kMinusSign) ? kMinusSign.size() : 0;
  const auto magnitude = parse_unsigned(cell.substr(sign), decimal);
  return magnitude && sign > 0 ? -*magnitude : magnitude;
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

bool is_missing(std::string_view cell) {
  static constexpr std::array<std::string_view, 13> kWords{
      "", "na", "n/a", "nan", "null", "<na>", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"};
  return std::ranges::any_of(kWords, [cell](std::string_view word) { return spells(cell, word); });
}

std::optional<std::string> unit_around_number(std::string_view cell) {
  const size_t first = cell.find_first_of(kDigits);
  if (first == std::string_view::npos) return {};
  const size_t end = cell.find_last_of(kDigits) + 1;
  std::string unit(cell.substr(0, first));
  const auto is_letter = [](char letter) { return (letter | ' ') >= 'a' && (letter | ' ') <= 'z'; };
  if (std::ranges::any_of(unit, is_letter) || !is_number(cell.substr(first, end - first))) return {};
  std::erase(unit, '-');
  return unit.append(cell.substr(end));
}

}  // namespace eagre::io
