// Messages, and the macros that throw them.
#pragma once

#include <sstream>
#include <vector>

#include "eagre_torch/types.hpp"

/// Prints the items with spaces between them. A program's own operator for vectors takes precedence.
template <class... Parameters>
std::ostream& operator<<(std::ostream& stream, const std::vector<Parameters...>& items) {
  for (size_t i = 0; i < items.size(); ++i) stream << (i == 0 ? "" : " ") << items[i];
  return stream;
}

namespace torch {

/// What a stream would print for `parts`.
template <class... Parts>
std::string str(const Parts&... parts) {
  std::ostringstream text;
  (void)(text << ... << parts);
  return text.str();
}

namespace detail {

template <class... Parts>
[[noreturn, gnu::cold]] void fail(std::string_view op, const Parts&... parts) {
  throw Error(str(op, ": ", parts...));
}

[[noreturn]] void fail_check(const char* condition, const std::string& message);
void warn(const std::string& message);

}  // namespace detail
}  // namespace torch

// A block, since programs leave out the semicolon after it.
#define TORCH_CHECK(condition, ...)                                     \
  if (!(condition)) {                                                   \
    ::torch::detail::fail_check(#condition, ::torch::str(__VA_ARGS__)); \
  }

#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_NE(a, b) TORCH_CHECK((a) != (b))
#define TORCH_CHECK_LT(a, b) TORCH_CHECK((a) < (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_GT(a, b) TORCH_CHECK((a) > (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define AT_ERROR(...) throw ::torch::Error(::torch::str(__VA_ARGS__))
#define TORCH_WARN(...) ::torch::detail::warn(::torch::str(__VA_ARGS__))
