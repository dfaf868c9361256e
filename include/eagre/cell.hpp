// Cells: named blocks of ops. A cell changes no value. It names its ops in errors and profiles, and tells the
// engine where a repeated structure begins and ends, so that one compiled backward plan serves every call.
#pragma once

#include <string_view>
#include <utility>

namespace eagre {

namespace core {
struct Scope;
}

/// A place in the user's source. As a default argument, `SourceLine::here()` is the place of the call.
struct SourceLine {
  static constexpr SourceLine here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }

  const char* file = "";
  int line = 0;
};

/// Makes the rest of the enclosing block one cell.
class CellGuard {
 public:
  explicit CellGuard(std::string_view name, SourceLine place = SourceLine::here());
  CellGuard(const CellGuard&) = delete;
  CellGuard& operator=(const CellGuard&) = delete;
  ~CellGuard();

 private:
  core::Scope* scope_;
};

/// Runs `body` at once, as one cell, and returns what it returns.
template <class Body>
decltype(auto) cell(std::string_view name, Body&& body, SourceLine place = SourceLine::here()) {
  const CellGuard guard(name, place);
  return std::forward<Body>(body)();
}

}  // namespace eagre
