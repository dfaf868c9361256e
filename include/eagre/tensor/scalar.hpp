#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "eagre/tensor/dtype.hpp"

namespace eagre {

/// A plain number given to an op. Its kind (bool, integer, float or complex) takes part in type promotion.
class Scalar {
 public:
  constexpr Scalar() = default;

  template <class T>
  requires std::is_arithmetic_v<T>
  constexpr Scalar(T value) : real_(static_cast<double>(value)) {
    if constexpr (std::is_floating_point_v<T>) {
      dtype_ = kFloat64;
    } else {
      dtype_ = std::is_same_v<T, bool> ? kBool : kInt64;
      integer_ = static_cast<int64_t>(value);
    }
  }

  template <ComplexNumber T>
  constexpr Scalar(T value)
      : real_(value.real()), integer_(std::bit_cast<int64_t>(double{value.imag()})), dtype_(kComplex128) {}

  /// `kBool`, `kInt64`, `kFloat64` or `kComplex128`.
  constexpr Dtype dtype() const { return dtype_; }
  constexpr bool is_floating_point() const { return dtype_ == kFloat64; }
  constexpr bool is_complex() const { return dtype_ == kComplex128; }

  /// The parts of a number of any kind.
  constexpr double real() const { return real_; }
  constexpr double imag() const { return is_complex() ? std::bit_cast<double>(integer_) : 0; }

  /// The value, converted as by `static_cast`. A complex one converts only to a complex type.
  template <class T>
  constexpr T to() const {
    if constexpr (ComplexNumber<T>) {
      return T(static_cast<typename T::value_type>(real()), static_cast<typename T::value_type>(imag()));
    } else {
      if (is_complex()) fail_as_real();
      // Only `real_` is right for an unsigned number that int64 cannot hold.
      return is_floating_point() || std::is_same_v<T, double> ? static_cast<T>(real_)
                                                              : static_cast<T>(integer_);
    }
  }

  /// @name libtorch's spellings
  /// @{
  // NOLINTBEGIN(readability-identifier-naming)
  constexpr bool toBool() const { return to<bool>(); }
  constexpr uint8_t toByte() const { return to<uint8_t>(); }
  constexpr int toInt() const { return to<int>(); }
  constexpr int64_t toLong() const { return to<int64_t>(); }
  constexpr float toFloat() const { return to<float>(); }
  constexpr double toDouble() const { return to<double>(); }
  constexpr bool isBoolean() const { return dtype_ == kBool; }
  constexpr bool isIntegral(bool include_bool) const {
    return dtype_ == kInt64 || (include_bool && isBoolean());
  }
  constexpr bool isFloatingPoint() const { return is_floating_point(); }
  constexpr bool isComplex() const { return is_complex(); }
  // NOLINTEND(readability-identifier-naming)
  constexpr Dtype type() const { return dtype_; }
  /// @}

 private:
  [[noreturn]] void fail_as_real() const;

  double real_ = 0;
  int64_t integer_ = 0;  // Or the bits of the imaginary part.
  Dtype dtype_ = kInt64;
};

}  // namespace eagre
