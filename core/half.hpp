// The 16-bit float formats, and conversion between all element types.
#pragma once

#include <cstdint>
#include <type_traits>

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
