#pragma once

#include <cstdint>
#include <type_traits>

#include "eagre/tensor/dtype.hpp"

namespace eagre {

/// A plain number given to an op. Its kind (bool, integer or float) takes part in type promotion.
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

  /// `kBool`, `kInt64` or `kFloat64`.
  constexpr Dtype dtype() const { return dtype_; }
  constexpr bool is_floating_point() const { return dtype_ == kFloat64; }

  /// The value, converted as by `static_cast`.
  template <class T>
  constexpr T to() const {
    // Only `real_` is right for an unsigned number that int64 cannot hold.
    return is_floating_point() || std::is_same_v<T, double> ? static_cast<T>(real_)
                                                            : static_cast<T>(integer_);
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
  // NOLINTEND(readability-identifier-naming)
  constexpr Dtype type() const { return dtype_; }
  /// @}

 private:
  double real_ = 0;
  int64_t integer_ = 0;
  Dtype dtype_ = kInt64;
};

}  // namespace eagre
