// Taking numbers apart: sign and magnitude, whole part and fraction.
#define EAGRE_SIMD_SOURCE "ops/elementwise/rounding.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

// An op that is constant between its jumps.
template <class Op>
struct Staircase : Elementwise<Op> {
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& /*y*/) {
    return zeros_like(dy);
  }
};

struct Floor : Staircase<Floor> {
  static constexpr std::string_view kName = "floor";
  template <class V>
  static V compute(V x) {
    return floor(x);
  }
};

struct Ceil : Staircase<Ceil> {
  static constexpr std::string_view kName = "ceil";
  template <class V>
  static V compute(V x) {
    return ceil(x);
  }
};

struct Round : Staircase<Round> {
  static constexpr std::string_view kName = "round";
  template <class V>
  static V compute(V x) {
    return round(x);
  }
};

struct Trunc : Staircase<Trunc> {
  static constexpr std::string_view kName = "trunc";
  template <class V>
  static V compute(V x) {
    return trunc(x);
  }
};

struct Sign : Staircase<Sign> {
  static constexpr std::string_view kName = "sign";
  template <class V>
  static V compute(V x) {
    return choose(x > 0, 1, choose(x < 0, -1, V::splat(0)));
  }
  template <std::integral T>
  static T element(T x) {
    return static_cast<T>(std::cmp_greater(+x, 0) - std::cmp_less(+x, 0));
  }
};

struct Frac : Elementwise<Frac> {
  static constexpr std::string_view kName = "frac";
  template <class V>
  static V compute(V x) {
    return x - trunc(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& /*y*/) { return dy; }
};

struct Abs : Elementwise<Abs> {
  static constexpr std::string_view kName = "abs";
  template <class V>
  static V compute(V x) {
    return abs(x);
  }
  template <Integer T>
  static T element(T x) {
    return std::cmp_less(x, 0) ? static_cast<T>(0 - wrapping(x)) : x;
  }
  template <class Z>
  static typename Z::value_type on_complex(Z z) {
    if constexpr (sizeof(Z) > sizeof(double)) return std::abs(z);
    // These squares cannot leave the range of float64.
    return std::sqrt(double{z.real()} * z.real() + double{z.imag()} * z.imag());
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy * sgn(x); }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

// Integers are whole already.
static Tensor rounded(const ir::Primitive& primitive, const Tensor& x) {
  return x.is_inexact() ? ops::map(primitive, {x}) : clone(x);
}

Tensor floor(const Tensor& self) { return rounded(EAGRE_ELEMENTWISE(Floor), self); }
Tensor ceil(const Tensor& self) { return rounded(EAGRE_ELEMENTWISE(Ceil), self); }
Tensor round(const Tensor& self) { return rounded(EAGRE_ELEMENTWISE(Round), self); }
Tensor trunc(const Tensor& self) { return rounded(EAGRE_ELEMENTWISE(Trunc), self); }
Tensor frac(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Frac), {self}); }
Tensor sign(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Sign), {self}); }
Tensor abs(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Abs), {self}); }

Tensor Tensor::abs() const { return eagre::abs(*this); }
Tensor Tensor::sign() const { return eagre::sign(*this); }
Tensor Tensor::floor() const { return eagre::floor(*this); }
Tensor Tensor::ceil() const { return eagre::ceil(*this); }
Tensor Tensor::round() const { return eagre::round(*this); }
Tensor Tensor::trunc() const { return eagre::trunc(*this); }
Tensor Tensor::frac() const { return eagre::frac(*this); }

const Tensor& Tensor::abs_() const {
  if (is_complex()) fail("abs_", "the magnitudes of complex numbers are real; use abs()");
  return ops::map_in_place("abs_", EAGRE_ELEMENTWISE(Abs), {*this});
}
const Tensor& Tensor::sign_() const { return ops::map_in_place("sign_", EAGRE_ELEMENTWISE(Sign), {*this}); }
const Tensor& Tensor::floor_() const {
  return ops::overwrite("floor_", *this, [&] { return eagre::floor(*this); });
}
const Tensor& Tensor::ceil_() const {
  return ops::overwrite("ceil_", *this, [&] { return eagre::ceil(*this); });
}
const Tensor& Tensor::round_() const {
  return ops::overwrite("round_", *this, [&] { return eagre::round(*this); });
}
const Tensor& Tensor::trunc_() const {
  return ops::overwrite("trunc_", *this, [&] { return eagre::trunc(*this); });
}

const Tensor& Tensor::frac_() const { return ops::map_in_place("frac_", EAGRE_ELEMENTWISE(Frac), {*this}); }

}  // namespace eagre
#endif
