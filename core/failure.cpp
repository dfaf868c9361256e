#include "core/failure.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <ostream>

#include "core/scope.hpp"
#include "core/thread_state.hpp"

namespace eagre {

std::string_view name_of(Dtype dtype) {
  constexpr std::array<std::string_view, 10> kNames = {"bool",      "uint8",     "int32",   "int64",
                                                       "float16",   "bfloat16",  "float32", "float64",
                                                       "complex64", "complex128"};
  return kNames.at(static_cast<size_t>(dtype));
}

void Scalar::fail_as_real() const { fail("Scalar", "expected a real number, got ", *this); }

std::ostream& operator<<(std::ostream& stream, Dtype dtype) { return stream << name_of(dtype); }
std::ostream& operator<<(std::ostream& stream, IntArrayRef values) { return stream << core::text(values); }

namespace core {

void append_text(std::string& text, std::string_view part) { text += part; }
void append_text(std::string& text, Dtype dtype) { text += name_of(dtype); }

void append_text(std::string& text, IntArrayRef sizes) {
  text += '[';
  for (size_t i = 0; i < sizes.size(); ++i) text += (i > 0 ? ", " : "") + std::to_string(sizes[i]);
  text += ']';
}

void append_text(std::string& text, Scalar number) {
  if (number.is_complex()) {
    text += core::text(number.real(), std::signbit(number.imag()) ? "" : "+", number.imag(), "j");
    return;
  }
  std::array<char, 32> digits{};
  const auto result = number.is_floating_point()
                          ? std::to_chars(digits.begin(), digits.end(), number.to<double>())
                          : std::to_chars(digits.begin(), digits.end(), number.to<int64_t>());
  text.append(digits.data(), result.ptr);
}

void throw_error(std::string_view op, const std::string& message) {
  const Scope* scope = thread_state().scope;
  throw Error(text(op, ": ", message, scope == nullptr ? "" : " (in " + path_of(scope) + ")"));
}

}  // namespace core
}  // namespace eagre
