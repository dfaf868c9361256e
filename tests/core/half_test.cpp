#include "core/half.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "support/catch.hpp"

using eagre::core::BFloat16;
using eagre::core::convert;
using eagre::core::Float16;

namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class Half>
float value_of(unsigned bits) {
  return static_cast<float>(std::bit_cast<Half>(static_cast<uint16_t>(bits)));
}

template <class Half>
unsigned bits_of(float value) {
  return std::bit_cast<uint16_t>(Half(value));
}

// Counts the finite values that do not survive a round trip, or whose neighbourhood rounds the wrong way.
template <class Half>
int rounding_faults() {
  int faults = 0;
  for (unsigned bits = 0; std::isfinite(value_of<Half>(bits + 1)); ++bits) {
    const float value = value_of<Half>(bits);
    const float middle = value + (value_of<Half>(bits + 1) - value) / 2;
    const bool is_right = bits_of<Half>(value) == bits && bits_of<Half>(-value) == (bits | 0x8000U) &&
                          bits_of<Half>(std::nextafter(middle, 0.0F)) == bits &&
                          bits_of<Half>(middle) == bits + bits % 2 &&
                          bits_of<Half>(std::nextafter(middle, kInfinity)) == bits + 1;
    faults += is_right ? 0 : 1;
  }
  return faults;
}

}  // namespace

TEST_CASE("16-bit floats have the values that their formats define") {
  CHECK(value_of<Float16>(0x0001) == 0x1p-24F);
  CHECK(value_of<Float16>(0x0400) == 0x1p-14F);
  CHECK(value_of<Float16>(0xC100) == -2.5F);
  CHECK(value_of<Float16>(0x7BFF) == 65504);
  CHECK(value_of<BFloat16>(0xC020) == -2.5F);
  CHECK(bits_of<Float16>(65519.99F) == 0x7BFF);
  CHECK(bits_of<Float16>(65520) == 0x7C00);
}

TEMPLATE_TEST_CASE("a float rounds to the nearest 16-bit float, and to the even one on a tie", "", Float16,
                   BFloat16) {
  CHECK(rounding_faults<TestType>() == 0);
  CHECK(static_cast<float>(TestType(-kInfinity)) == -kInfinity);
  CHECK(static_cast<float>(TestType(std::numeric_limits<float>::max())) == kInfinity);
  // Cutting off the low bits of this NaN would leave infinity.
  CHECK(std::isnan(static_cast<float>(TestType(std::bit_cast<float>(0x7F800001U)))));
}

TEST_CASE("a negative float wraps around in uint8") { CHECK(convert<uint8_t>(-2.5F) == 254); }
