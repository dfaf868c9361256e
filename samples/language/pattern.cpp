#include "language/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <string>

#include "eagre/error.hpp"

namespace samples {
namespace {

std::string message_of(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

// PCRE2's `\s` also takes U+180E, which Unicode and Hugging Face do not count as a space.
std::string with_unicode_spaces(std::string_view expression) {
  std::string result;
  while (!expression.empty()) {
    const std::string_view unit = expression.substr(0, expression[0] == '\\' ? 2 : 1);
    result += unit == R"(\s)" ? R"(\p{White_Space})" : unit == R"(\S)" ? R"(\P{White_Space})" : unit;
    expression.remove_prefix(unit.size());
  }
  return result;
}

}  // namespace

Pattern::Pattern(std::string_view expression) {
  const std::string source = with_unicode_spaces(expression);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* const code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source.data()), source.size(),
                                         PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE, &error, &offset, nullptr);
  if (code == nullptr)
    throw eagre::Error("cannot compile the pattern " + std::string(expression) + ": " + message_of(error));
  code_.reset(code, pcre2_code_free);
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);  // Where this fails, the pattern is interpreted.
}

void Pattern::split(std::string_view text, const std::function<void(std::string_view, bool)>& visit) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  size_t done = 0;
  while (done < text.size()) {
    // The first search checks that all of the text is UTF-8.
    const int status = pcre2_match(
        static_cast<const pcre2_code*>(code_.get()), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
        done, PCRE2_NOTEMPTY | (done > 0 ? PCRE2_NO_UTF_CHECK : 0), match.get(), nullptr);
    if (status == PCRE2_ERROR_NOMATCH) return visit(text.substr(done), false);
    if (status < 0) throw eagre::Error("cannot split the text: " + message_of(status));
    const PCRE2_SIZE* const ends = pcre2_get_ovector_pointer(match.get());
    if (ends[0] > done) visit(text.substr(done, ends[0] - done), false);
    visit(text.substr(ends[0], ends[1] - ends[0]), true);
    done = ends[1];
  }
}

bool Pattern::occurs_in(std::string_view text) const {
  bool occurs = false;
  split(text, [&](std::string_view /*piece*/, bool is_match) { occurs = occurs || is_match; });
  return occurs;
}

}  // namespace samples
