#include "toolkit/io/csv/text.hpp"

#include <algorithm>
#include <filesystem>
#include <locale>

namespace eagre::io {
namespace {

// The standard library converts between the Unicode encodings through paths.
using Transcoder = std::filesystem::path;

constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
constexpr size_t kMostNamesShown = 30;

std::string from_utf16(const InputFile& file, bool is_big_endian) {
  std::u16string units(file.size() / 2, 0);
  file.read(0, units.data(), 2 * units.size());
  if (is_big_endian) {
    for (char16_t& unit : units) unit = __builtin_bswap16(unit);
  }
  if (file.size() % 2 != 0) file.fail("its UTF-16 text is cut short");
  try {
    return Transcoder(units).string();
  } catch (const std::filesystem::filesystem_error&) {
    file.fail("its UTF-16 text is damaged");
  }
}

void unify_line_ends(std::string& text) {
  size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(kept);
}

std::string folded(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  return key;
}

std::string listed(const std::vector<std::string>& names) {
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kMostNamesShown); ++i)
    list += (i > 0 ? ", " : "") + quote(names[i]);
  return names.size() > kMostNamesShown ? list + ", ..." : list;
}

}  // namespace

std::string read_text(const InputFile& file) {
  if (file.starts_with("PK\3\4") || file.starts_with("\xD0\xCF\x11\xE0"))
    file.fail("it is a workbook or an archive, not text; save the sheet as CSV");
  const bool is_big_endian = file.starts_with("\xFE\xFF");
  std::string text = is_big_endian || file.starts_with("\xFF\xFE") ? from_utf16(file, is_big_endian)
                                                                   : file.read(0, file.size());
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  unify_line_ends(text);
  if (const size_t zero = text.find('\0'); zero != std::string::npos) {
    file.fail("line ", 1 + std::count(text.data(), text.data() + zero, '\n'),
              " holds a zero byte, so the file is not UTF-8 text, nor UTF-16 with a byte-order mark");
  }
  return text;
}

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char letter) { return letter > ' ' && letter < '\x7F'; };
  for (size_t before = 0; !text.empty() && before != text.size();) {
    if (is_plain(text.front()) && is_plain(text.back())) break;
    before = text.size();
    for (const std::string_view space : {" ", "\t", "\xC2\xA0"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::use_facet<std::ctype<char>>(std::locale::classic()).tolower(lower.data(), lower.data() + lower.size());
  if (std::ranges::all_of(lower, [](uint8_t byte) { return byte < 0x80; })) return lower;
  try {
    static const std::locale kUnicode("C.UTF-8");
    std::u32string letters = Transcoder(lower).u32string();
    for (char32_t& letter : letters) {
      if (letter >= U'！' && letter <= U'～') letter -= U'！' - U'!';
      letter = std::tolower(static_cast<wchar_t>(letter), kUnicode);
    }
    return Transcoder(letters).string();
  } catch (const std::runtime_error&) {
    return lower;  // The text is not UTF-8, or the system has no such locale.
  }
}

size_t find_name(std::string_view context, const std::vector<std::string>& names, std::string_view name) {
  const bool is_exact = std::ranges::find(names, name) != names.end();
  const std::string key = folded(trimmed(name));
  std::vector<size_t> matches;
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_exact ? names[i] == name : folded(names[i]) == key) matches.push_back(i);
  }
  if (matches.empty()) fail(context, "there is no column ", quote(name), "; the columns are ", listed(names));
  if (matches.size() > 1)
    fail(context, "columns ", matches[0] + 1, " and ", matches[1] + 1, " both go by ", quote(name),
         "; rename one");
  return matches[0];
}

}  // namespace eagre::io
