// Division with a whole quotient, and what it leaves.
#include "ops/elementwise/arithmetic.hpp"
#include "ops/fill_value.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/division.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

// Whether the quotient that was rounded toward zero is one more than that rounded down.
template <class T>
bool is_overshot(T rest, T divisor) {
  return rest != 0 && (rest > 0) != (divisor > 0);
}

struct Fmod : Elementwise<Fmod> {
  static constexpr std::string_view kName = "fmod";
  template <std::floating_point T>
  static T element(T a, T b) {
    if constexpr (std::is_same_v<T, float>) {
      // Below this, the quotient and its product with `b` are exact in float64. `std::fmod` goes bit by bit.
      constexpr double kExactQuotient = 1 << 24;
      const double quotient = std::trunc(double{a} / b);
      if (std::abs(quotient) < kExactQuotient && std::isfinite(b))
        return std::copysign(static_cast<T>(a - quotient * b), a);
    }
    return std::fmod(a, b);
  }
  template <Integer T>
  static T element(T a, T b) {
    if (b == 0) fail("fmod", "integer division by zero");
    // The lowest integer over minus one traps.
    return std::cmp_equal(b, -1) ? 0 : a % b;
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    return input == 0 ? dy : -dy * div(a, b, "trunc");
  }
};

struct Remainder : Elementwise<Remainder> {
  static constexpr std::string_view kName = "remainder";
  template <class T>
  requires(!std::same_as<T, bool>) static T element(T a, T b) {
    if (std::is_integral_v<T> && b == 0) fail("remainder", "integer division by zero");
    const T rest = Fmod::element(a, b);
    return is_overshot(rest, b) ? rest + b : rest;
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    return input == 0 ? dy : -dy * div(a, b, "floor");
  }
};

struct DivTrunc : Elementwise<DivTrunc> {
  static constexpr std::string_view kName = "div_trunc";
  template <class V>
  static V compute(V a, V b) {
    return trunc(a / b);
  }
  template <Integer T>
  static T element(T a, T b) {
    if (b == 0) fail("div", "integer division by zero");
    return std::cmp_equal(b, -1) ? static_cast<T>(0 - wrapping(a)) : a / b;
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& /*a*/, const Tensor& /*b*/,
                         const Tensor& /*y*/) {
    return zeros_like(dy);
  }
};

struct DivFloor : Elementwise<DivFloor> {
  static constexpr std::string_view kName = "div_floor";
  // `floor(a / b)` would be one too many where the division rounds up to a whole number.
  template <std::floating_point T>
  static T element(T a, T b) {
    if (b == 0) return a / b;
    const T rest = Fmod::element(a, b);
    return std::copysign(std::nearbyint((a - rest) / b - (is_overshot(rest, b) ? 1 : 0)), a / b);
  }
  template <Integer T>
  static T element(T a, T b) {
    // This comes first, so that a divisor of zero is reported in the name of `div`.
    const T quotient = DivTrunc::element(a, b);
    return quotient - (is_overshot(Fmod::element(a, b), b) ? 1 : 0);
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& /*a*/, const Tensor& /*b*/,
                         const Tensor& /*y*/) {
    return zeros_like(dy);
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

static const ir::Primitive& division(std::optional<std::string_view> rounding_mode) {
  if (!rounding_mode) return ops::div_primitive();
  if (rounding_mode == "trunc") return EAGRE_ELEMENTWISE(DivTrunc);
  if (rounding_mode != "floor")
    fail("div", R"(rounding_mode must be "trunc", "floor" or absent, got ")", *rounding_mode, "\"");
  return EAGRE_ELEMENTWISE(DivFloor);
}

// A sum or a product is the same whether the number wraps around or the result does, but a quotient is not.
static Tensor divide_by_number(const ir::Primitive& primitive, const Tensor& x, Scalar divisor) {
  const Dtype dtype = ops::common_dtype({x, divisor});
  if (!is_inexact(dtype) && &primitive != &ops::div_primitive() &&
      !ops::holds_integer(dtype, divisor.to<int64_t>()))
    fail(primitive.name(), "the divisor ", divisor, " is out of the range of ", dtype,
         "; convert with to(kInt64)");
  return ops::map(primitive, {x, divisor});
}

Tensor div(const Tensor& self, const Tensor& other, std::optional<std::string_view> rounding_mode) {
  return ops::map(division(rounding_mode), {self, other});
}
Tensor div(const Tensor& self, Scalar other, std::optional<std::string_view> rounding_mode) {
  return divide_by_number(division(rounding_mode), self, other);
}
Tensor floor_divide(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(DivFloor), {self, other});
}
Tensor floor_divide(const Tensor& self, Scalar other) {
  return divide_by_number(EAGRE_ELEMENTWISE(DivFloor), self, other);
}
Tensor remainder(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Remainder), {self, other});
}
Tensor remainder(const Tensor& self, Scalar other) {
  return divide_by_number(EAGRE_ELEMENTWISE(Remainder), self, other);
}
Tensor fmod(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Fmod), {self, other});
}
Tensor fmod(const Tensor& self, Scalar other) {
  return divide_by_number(EAGRE_ELEMENTWISE(Fmod), self, other);
}

Tensor Tensor::div(const Tensor& other, std::optional<std::string_view> rounding_mode) const {
  return eagre::div(*this, other, rounding_mode);
}
Tensor Tensor::div(Scalar other, std::optional<std::string_view> rounding_mode) const {
  return eagre::div(*this, other, rounding_mode);
}
Tensor Tensor::floor_divide(const Tensor& other) const { return eagre::floor_divide(*this, other); }
Tensor Tensor::floor_divide(Scalar other) const { return eagre::floor_divide(*this, other); }
Tensor Tensor::remainder(const Tensor& other) const { return eagre::remainder(*this, other); }
Tensor Tensor::remainder(Scalar other) const { return eagre::remainder(*this, other); }
Tensor Tensor::fmod(const Tensor& other) const { return eagre::fmod(*this, other); }
Tensor Tensor::fmod(Scalar other) const { return eagre::fmod(*this, other); }

const Tensor& Tensor::div_(const Tensor& other, std::optional<std::string_view> rounding_mode) const {
  return ops::overwrite("div_", *this, [&] { return eagre::div(*this, other, rounding_mode); });
}
const Tensor& Tensor::div_(Scalar other, std::optional<std::string_view> rounding_mode) const {
  return ops::overwrite("div_", *this, [&] { return eagre::div(*this, other, rounding_mode); });
}
const Tensor& Tensor::floor_divide_(const Tensor& other) const {
  return ops::overwrite("floor_divide_", *this, [&] { return eagre::floor_divide(*this, other); });
}
const Tensor& Tensor::floor_divide_(Scalar other) const {
  return ops::overwrite("floor_divide_", *this, [&] { return eagre::floor_divide(*this, other); });
}
const Tensor& Tensor::remainder_(const Tensor& other) const {
  return ops::overwrite("remainder_", *this, [&] { return eagre::remainder(*this, other); });
}
const Tensor& Tensor::remainder_(Scalar other) const {
  return ops::overwrite("remainder_", *this, [&] { return eagre::remainder(*this, other); });
}
const Tensor& Tensor::fmod_(const Tensor& other) const {
  return ops::overwrite("fmod_", *this, [&] { return eagre::fmod(*this, other); });
}
const Tensor& Tensor::fmod_(Scalar other) const {
  return ops::overwrite("fmod_", *this, [&] { return eagre::fmod(*this, other); });
}

Tensor operator%(const Tensor& a, const Tensor& b) { return remainder(a, b); }
Tensor operator%(const Tensor& a, Scalar b) { return remainder(a, b); }
Tensor operator%(Scalar a, const Tensor& b) {
  const Dtype dtype = a.is_floating_point() ? promote_types(b.dtype(), kFloat32) : b.dtype();
  return remainder(scalar_tensor(a, dtype), b);
}
const Tensor& operator%=(const Tensor& a, const Tensor& b) { return a.remainder_(b); }
const Tensor& operator%=(const Tensor& a, Scalar b) { return a.remainder_(b); }

}  // namespace eagre
#endif
