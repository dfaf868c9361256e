// This library links only to the public symbols of libeagre, and `core/failure.hpp` is not among them.
#pragma once

#include <sstream>
#include <string>
#include <string_view>

#include "eagre/error.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::distributed {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream joined;
  (joined << ... << parts);
  return std::move(joined).str();
}

/// Throws `Error("op: parts...")`.
template <class... Parts>
[[noreturn]] void refuse(std::string_view op, const Parts&... parts) {
  throw Error(text(op, ": ", parts...));
}

}  // namespace eagre::distributed
#pragma GCC visibility pop
