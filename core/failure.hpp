#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "eagre/error.hpp"
#include "eagre/tensor/array_ref.hpp"
#include "eagre/tensor/dtype.hpp"
#include "eagre/tensor/scalar.hpp"

namespace eagre::core {

void append_text(std::string& text, std::string_view part);
void append_text(std::string& text, IntArrayRef sizes);
void append_text(std::string& text, Dtype dtype);
void append_text(std::string& text, Scalar number);

/// Joins strings, numbers, dtypes and lists of sizes.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  const auto append = [&joined]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      append_text(joined, Scalar(part));
    } else {
      append_text(joined, part);
    }
  };
  (append(parts), ...);
  return joined;
}

/// Throws `Error("op: message (in Net/head)")`.
[[noreturn]] void throw_error(std::string_view op, const std::string& message);

}  // namespace eagre::core

namespace eagre {

/// Reports a failure of `op`: `fail("matmul", "cannot multiply ", a.sizes(), " by ", b.sizes())`.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] static void fail(std::string_view op, const Parts&... parts) {
  core::throw_error(op, core::text(parts...));
}

}  // namespace eagre
