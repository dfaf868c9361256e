#include "toolkit/io/csv/cell.hpp"

#include <fast_float/fast_float.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

namespace eagre::io {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMinusSign = "\u2212";
constexpr std::string_view kMissingWords[]{"",        "na",      "n/a",   "nan",   "-nan",
                                           "null",    "none",    "<na>",  "?",     "#n/a",
                                           "#div/0!", "#value!", "#ref!", "#num!", "#name?"};

// `word` is in lower case.
bool spells(std::string_view cell, std::string_view word) {
  return std::ranges::equal(cell, word, {}, [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
}

std::optional<double> parse_plain(std::string_view text, char decimal) {
  double value = 0;
  const fast_float::parse_options format(fast_float::chars_format::general, decimal);
  const auto [end, error] = fast_float::from_chars_advanced(text.begin(), text.end(), value, format);
  const bool is_valid = error == std::errc() || error == std::errc::result_out_of_range;
  if (!is_valid || end != text.end() || std::isnan(value) || text.ends_with(',')) return {};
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

std::string mapped(const std::string& text, int options) {
  uint8_t* result = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &result,
                   static_cast<utf8proc_option_t>(options | UTF8PROC_COMPOSE | UTF8PROC_STABLE));
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(result, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  return size < 0 ? text : std::string(result, result + size);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char letter) { return letter > ' ' && letter < '\x7F'; };
  for (size_t before = 0; !text.empty() && before != text.size();) {
    if (is_plain(text.front()) && is_plain(text.back())) break;
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\u00A0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string composed(const std::string& text) {
  return std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; }) ? text : mapped(text, 0);
}

std::string folded(const std::string& text) { return mapped(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD); }

std::optional<double> parse_number(std::string_view cell, char decimal) {
  if (spells(cell, "true") || spells(cell, "false")) return spells(cell, "true") ? 1 : 0;
  if (cell.starts_with('+')) return parse_unsigned(cell.substr(1), decimal);
  const size_t sign = cell.starts_with('-') ? 1 : cell.starts_with(kMinusSign) ? kMinusSign.size() : 0;
  const auto magnitude = parse_unsigned(cell.substr(sign), decimal);
  return magnitude && sign > 0 ? -*magnitude : magnitude;
}

bool is_number(std::string_view cell) { return parse_number(cell, '.') || parse_number(cell, ','); }

bool is_missing(std::string_view cell) {
  return std::ranges::any_of(kMissingWords, [cell](std::string_view word) { return spells(cell, word); });
}

bool is_rounded_integer(std::string_view cell, double stored) {
  const size_t exponent = cell.find_first_of("eE");
  std::string digits(cell.substr(0, exponent));
  std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
  digits.erase(0, digits.find_first_not_of('0'));
  char text[320];  // The largest double has 309 digits.
  const std::string_view exact(
      text, std::to_chars(text, std::end(text), std::abs(stored), std::chars_format::fixed, 0).ptr);
  return std::isfinite(stored) && (exponent == std::string_view::npos || digits.size() >= exact.size()) &&
         !digits.starts_with(exact);
}

std::optional<std::string> unit_around_number(std::string_view cell) {
  const size_t first = cell.find_first_of(kDigits);
  if (first == std::string_view::npos) return {};
  const size_t end = cell.find_last_of(kDigits) + 1;
  std::string unit(cell.substr(0, first));
  const auto is_letter = [](char letter) { return (letter | ' ') >= 'a' && (letter | ' ') <= 'z'; };
  if (std::ranges::any_of(unit, is_letter) || !is_number(cell.substr(first, end - first))) return {};
  std::erase(unit, '-');
  return std::string(trimmed(unit.append(cell.substr(end))));
}

}  // namespace eagre::io
