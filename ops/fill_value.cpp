#include "ops/fill_value.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"

namespace eagre::ops {
namespace {

constexpr double kLargestFloat16 = 65504;

bool fits(Scalar value, Dtype dtype) {
  if (is_complex(dtype))
    return fits(value.real(), real_type_of(dtype)) && fits(value.imag(), real_type_of(dtype));
  if (value.is_complex()) return false;
  const auto number = value.to<double>();
  switch (dtype) {
    // As in PyTorch, a small negative integer wraps around.
    case kUInt8: return number >= (value.is_floating_point() ? 0 : -UINT8_MAX) && number <= UINT8_MAX;
    case kInt32: return number >= INT32_MIN && number <= INT32_MAX;
    case kInt64: return !value.is_floating_point() || (number >= -0x1p63 && number < 0x1p63);
    case kFloat16: return !std::isfinite(number) || std::abs(number) <= kLargestFloat16;
    case kBFloat16:
    case kFloat32: return !std::isfinite(number) || std::abs(number) <= std::numeric_limits<float>::max();
    default: return true;
  }
}

}  // namespace

bool holds_integer(Dtype dtype, int64_t value) {
  if (dtype == kBool) return value == 0 || value == 1;
  return dtype == kUInt8 ? std::in_range<uint8_t>(value) : dtype == kInt64 || std::in_range<int32_t>(value);
}

Tensor checked_constant(std::string_view op, Scalar value, Dtype dtype) {
  if (!fits(value, dtype)) fail(op, "the value ", value, " is out of the range of ", dtype);
  return core::constant(value, dtype);
}

Tensor rounded_constant(std::string_view op, Scalar value, Dtype dtype) {
  return is_inexact(dtype) ? core::constant(value, dtype) : checked_constant(op, value, dtype);
}

}  // namespace eagre::ops
