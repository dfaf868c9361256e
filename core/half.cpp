#include "core/half.hpp"

#include <bit>
#include <cmath>

namespace eagre::core {
namespace {

constexpr uint32_t kSignBit = 0x80000000U;
constexpr uint32_t kInfinity = 0x7F800000U;
// The difference between the exponent biases of float and binary16, in place.
constexpr uint32_t kRebias = (127U - 15U) << 23U;
constexpr float kSmallestNormal = 0x1p-14F;
constexpr float kSubnormalStep = 0x1p-24F;
// Halfway between the largest binary16 and the next power of two.
constexpr float kFirstOverflow = 65520.0F;

uint32_t shift_to_nearest_even(uint32_t bits, unsigned shift) {
  const uint32_t odd = (bits >> shift) & 1U;
  return (bits + (1U << (shift - 1)) - 1 + odd) >> shift;
}

uint32_t binary16_magnitude(float magnitude) {
  if (std::isnan(magnitude)) return 0x7E00U;
  if (magnitude >= kFirstOverflow) return 0x7C00U;
  if (magnitude < kSmallestNormal) return static_cast<uint32_t>(std::nearbyint(magnitude / kSubnormalStep));
  return shift_to_nearest_even(std::bit_cast<uint32_t>(magnitude) - kRebias, 13);
}

}  // namespace

Float16::Float16(float value)
    : bits_(static_cast<uint16_t>(((std::bit_cast<uint32_t>(value) & kSignBit) >> 16U) |
                                  binary16_magnitude(std::fabs(value)))) {}

Float16::operator float() const {
  const uint32_t magnitude = bits_ & 0x7FFFU;
  const float value = magnitude < 0x0400U   ? static_cast<float>(magnitude) * kSubnormalStep
                      : magnitude < 0x7C00U ? std::bit_cast<float>((magnitude << 13U) + kRebias)
                                            : std::bit_cast<float>((magnitude << 13U) | kInfinity);
  return (bits_ & 0x8000U) != 0 ? -value : value;
}

BFloat16::BFloat16(float value)
    : bits_(static_cast<uint16_t>(
          std::isnan(value) ? 0x7FC0U : shift_to_nearest_even(std::bit_cast<uint32_t>(value), 16))) {}

BFloat16::operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits_) << 16U); }

}  // namespace eagre::core
