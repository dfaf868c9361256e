// The 16-bit float formats, or *halves*, and conversion between all element types.
#pragma once

#include <cstdint>
#include <type_traits>

#include "eagre/tensor/dtype.hpp"

namespace eagre::core {

/// IEEE binary16. Conversion from float rounds to nearest even.
class Float16 {
 public:
  explicit Float16(float value);
  explicit operator float() const;

 private:
  uint16_t bits_;
};

/// The upper half of a float. Conversion from float rounds to nearest even.
class BFloat16 {
 public:
  explicit BFloat16(float value);
  explicit operator float() const;

 private:
  uint16_t bits_;
};

template <class T>
concept Half = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;
constexpr bool is_half(Dtype dtype) { return dtype == kFloat16 || dtype == kBFloat16; }

/// The type in which elements of `T` are computed with and added up.
template <class T>
using Wide = std::conditional_t<Half<T>, float, T>;
constexpr Dtype wide_dtype(Dtype dtype) { return is_half(dtype) ? kFloat32 : dtype; }

/// The largest finite number of a floating-point dtype.
constexpr double largest_finite(Dtype dtype) {
  if (is_half(dtype)) return dtype == kFloat16 ? 0x1.ffcp15 : 0x1.fep127;
  return dtype == kFloat32 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023;
}

/// A cast as PyTorch does it: 16-bit floats go through float, and floats reach uint8 through int64.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (!std::is_arithmetic_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, uint8_t> && std::is_floating_point_v<From>) {
    return static_cast<To>(static_cast<int64_t>(value));
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace eagre::core
