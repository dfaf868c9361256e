#include "core/plain_text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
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

Character first_character(std::string_view name) {
  const Character invalid{name.substr(0, 1), std::nullopt};
  const auto lead = static_cast<uint8_t>(name[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return {invalid.bytes, lead};
  if (length == 1 || length > 4 || length > name.size()) return invalid;
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : name.substr(1, length - 1)) {
    if (std::countl_one(static_cast<uint8_t>(byte)) != 1) return invalid;
    code = code << 6U | (static_cast<uint8_t>(byte) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> kLeastOfLength{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kLeastOfLength[length] || code > 0x10FFFF || is_surrogate) return invalid;
  return {name.substr(0, length), code};
}

Character take_character(std::string_view& name) {
  const Character character = first_character(name);
  name.remove_prefix(character.bytes.size());
  return character;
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

std::string json_string(std::string_view name) {
  std::string quoted = "\"";
  while (!name.empty()) {
    const auto [bytes, code] = take_character(name);
    if (!code) {
      quoted += "\\" + printable(bytes);
    } else if (is_unprintable(*code) || *code == '<') {  // A trace may be pasted into a page's script.
      quoted += "\\u" + hexadecimal(*code, 4);
    } else {
      if (*code == '"' || *code == '\\') quoted += '\\';
      quoted += bytes;
    }
  }
  return quoted + '"';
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
  std::snprintf(digits.data(), digits.size(), "%.*f", decimals, number);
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
