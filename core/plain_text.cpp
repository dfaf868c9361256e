#include "core/plain_text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/failure.hpp"

namespace eagre::core {
namespace {

// Graphviz refuses very long strings, and cannot place very wide nodes.
constexpr size_t kLongestLabelLine = 200;

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // None for a byte that starts no valid sequence.
};

Character take_character(std::string_view& name) {
  int32_t code = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(name.data()), std::ssize(name), &code);
  const std::string_view bytes = name.substr(0, length > 0 ? length : 1);
  name.remove_prefix(bytes.size());
  return {bytes, length > 0 ? std::optional<char32_t>(code) : std::nullopt};
}

// Control characters, line separators, and the two codes that XML, and so SVG, forbids.
bool is_unprintable(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || code == 0x2028 || code == 0x2029 || code == 0xFFFE ||
         code == 0xFFFF;
}

std::string hexadecimal(uint32_t value, size_t digits) {
  std::string spelled(digits, '0');
  for (size_t i = digits; i-- > 0; value >>= 4U) spelled[i] = "0123456789abcdef"[value & 0xFU];
  return spelled;
}

}  // namespace

std::string printable(std::string_view name) {
  std::string shown;
  while (!name.empty()) {
    const auto [bytes, code] = take_character(name);
    if (code && !is_unprintable(*code)) {
      shown += bytes;
    } else {
      for (const char byte : bytes) shown += "\\x" + hexadecimal(static_cast<uint8_t>(byte), 2);
    }
  }
  return shown;
}

std::string dot_string(const std::vector<std::string>& lines) {
  std::string quoted = "\"";
  for (const std::string& line : lines) {
    if (&line != lines.data()) quoted += "\\n";
    const std::string shown = printable(line);
    std::string_view rest = shown;
    for (size_t count = 0; !rest.empty() && count < kLongestLabelLine; ++count) {
      const std::string_view bytes = take_character(rest).bytes;
      if (bytes == "\"" || bytes == "\\") quoted += '\\';
      quoted += bytes == "&" ? "&amp;" : bytes;  // Graphviz reads entities even in quoted strings.
    }
    if (!rest.empty()) quoted += "...";
  }
  return quoted + '"';
}

std::string fixed_text(double number, int decimals) {
  std::array<char, 64> digits{};
  std::to_chars(digits.data(), &digits.back(), number, std::chars_format::fixed, decimals);
  return digits.data();
}

std::string bytes_text(int64_t bytes) {
  constexpr std::array kUnits{" B", " KiB", " MiB", " GiB", " TiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fixed_text(amount, unit == 0 ? 0 : 1) + kUnits[unit];
}

std::string counted(int64_t count, std::string_view noun) {
  return text(count, " ", noun, count == 1 ? "" : "s");
}

std::string table_text(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      table.append(2 + (column + 1 < row.size() ? widths[column] - row[column].size() : 0), ' ');
      table += row[column];
    }
    table += '\n';
  }
  return table;
}

}  // namespace eagre::core
