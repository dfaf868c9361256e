// Comparisons, and tests of the class of a number.
#include "ops/fill_value.hpp"
#include "ops/in_place.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/comparison.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Eq : Elementwise<Eq> {
  static constexpr std::string_view kName = "eq";
  template <class T>
  static bool element(T a, T b) {
    return a == b;
  }
  template <class Z>
  static bool on_complex(Z a, Z b) {
    return a == b;
  }
};

struct Ne : Elementwise<Ne> {
  static constexpr std::string_view kName = "ne";
  template <class T>
  static bool element(T a, T b) {
    return a != b;
  }
  template <class Z>
  static bool on_complex(Z a, Z b) {
    return a != b;
  }
};

struct Lt : Elementwise<Lt> {
  static constexpr std::string_view kName = "lt";
  template <class T>
  static bool element(T a, T b) {
    return a < b;
  }
};

struct Le : Elementwise<Le> {
  static constexpr std::string_view kName = "le";
  template <class T>
  static bool element(T a, T b) {
    return a <= b;
  }
};

struct Gt : Elementwise<Gt> {
  static constexpr std::string_view kName = "gt";
  template <class T>
  static bool element(T a, T b) {
    return a > b;
  }
};

struct Ge : Elementwise<Ge> {
  static constexpr std::string_view kName = "ge";
  template <class T>
  static bool element(T a, T b) {
    return a >= b;
  }
};

struct IsInf : Elementwise<IsInf> {
  static constexpr std::string_view kName = "isinf";
  template <std::floating_point T>
  static bool element(T x) {
    return std::abs(x) == std::numeric_limits<T>::infinity();
  }
  template <class Z>
  static bool on_complex(Z z) {
    return element(z.real()) || element(z.imag());
  }
};

struct IsFinite : Elementwise<IsFinite> {
  static constexpr std::string_view kName = "isfinite";
  template <std::floating_point T>
  static bool element(T x) {
    return std::abs(x) < std::numeric_limits<T>::infinity();
  }
  template <class Z>
  static bool on_complex(Z z) {
    return element(z.real()) && element(z.imag());
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

// Promotion would wrap a 0-d tensor into the narrower integers of the other operand.
static Tensor compare(const ir::Primitive& primitive, const Tensor& a, const Tensor& b) {
  if (a.is_inexact() || b.is_inexact()) return ops::map(primitive, {a, b});
  const Dtype dtype = promote_types(a.dtype(), b.dtype());
  return ops::map(primitive, {to(a, dtype), to(b, dtype)});
}

// Promotion would wrap the number into the range of integers, or round those to float32.
static Tensor compare(const ir::Primitive& primitive, const Tensor& x, Scalar number) {
  if (x.is_inexact() || number.dtype() == kBool || number.is_complex())
    return ops::map(primitive, {x, number});
  const auto real = number.to<double>();
  const bool is_int64 = number.is_floating_point()
                            ? real == std::floor(real) && real >= -0x1p63 && real < 0x1p63
                            : (real < 0) == (number.to<int64_t>() < 0);
  if (is_int64) {
    const auto whole = number.to<int64_t>();
    return ops::map(primitive, {ops::holds_integer(x.dtype(), whole) ? x : to(x, kInt64), whole});
  }
  // No element equals the number, so any other between the same two integers gives the same answers.
  const double stand_in = std::abs(real) >= 0x1p63 ? 2 * real : std::floor(real) + 0.5;
  return ops::map(primitive, {to(x, std::abs(stand_in) < 0x1p23 ? kFloat32 : kFloat64), stand_in});
}

Tensor eq(const Tensor& self, const Tensor& other) { return compare(EAGRE_ELEMENTWISE(Eq), self, other); }
Tensor eq(const Tensor& self, Scalar other) { return compare(EAGRE_ELEMENTWISE(Eq), self, other); }
Tensor ne(const Tensor& self, const Tensor& other) { return compare(EAGRE_ELEMENTWISE(Ne), self, other); }
Tensor ne(const Tensor& self, Scalar other) { return compare(EAGRE_ELEMENTWISE(Ne), self, other); }
Tensor lt(const Tensor& self, const Tensor& other) { return compare(EAGRE_ELEMENTWISE(Lt), self, other); }
Tensor lt(const Tensor& self, Scalar other) { return compare(EAGRE_ELEMENTWISE(Lt), self, other); }
Tensor le(const Tensor& self, const Tensor& other) { return compare(EAGRE_ELEMENTWISE(Le), self, other); }
Tensor le(const Tensor& self, Scalar other) { return compare(EAGRE_ELEMENTWISE(Le), self, other); }
Tensor gt(const Tensor& self, const Tensor& other) { return compare(EAGRE_ELEMENTWISE(Gt), self, other); }
Tensor gt(const Tensor& self, Scalar other) { return compare(EAGRE_ELEMENTWISE(Gt), self, other); }
Tensor ge(const Tensor& self, const Tensor& other) { return compare(EAGRE_ELEMENTWISE(Ge), self, other); }
Tensor ge(const Tensor& self, Scalar other) { return compare(EAGRE_ELEMENTWISE(Ge), self, other); }

Tensor isnan(const Tensor& self) { return ne(self, self); }
Tensor isinf(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(IsInf), {self}); }
Tensor isfinite(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(IsFinite), {self}); }

Tensor isclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  if (self.dtype() != other.dtype())
    fail("isclose", "expected one dtype, got ", self.dtype(), " and ", other.dtype());
  if (rtol < 0 || atol < 0)
    fail("isclose", "tolerances cannot be negative, got rtol ", rtol, " and atol ", atol);
  core::broadcast_shapes("isclose", self.sizes(), other.sizes());
  const core::Override no_recording(core::thread_state().grad_enabled, false);
  const Dtype dtype = self.is_inexact() ? promote_types(self.dtype(), kFloat32) : kFloat64;
  const Tensor a = to(self, dtype);
  const Tensor b = to(other, dtype);
  const Tensor error = abs(a - b);
  const Tensor close = (a == b) | (isfinite(error) & (error <= atol + rtol * abs(b)));
  return equal_nan ? close | (isnan(a) & isnan(b)) : close;
}

bool allclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  return all(isclose(self, other, rtol, atol, equal_nan)).item<bool>();
}

bool equal(const Tensor& self, const Tensor& other) {
  return self.sizes() == other.sizes() && all(eq(self, other)).item<bool>();
}

Tensor Tensor::eq(const Tensor& other) const { return eagre::eq(*this, other); }
Tensor Tensor::eq(Scalar other) const { return eagre::eq(*this, other); }
Tensor Tensor::ne(const Tensor& other) const { return eagre::ne(*this, other); }
Tensor Tensor::ne(Scalar other) const { return eagre::ne(*this, other); }
Tensor Tensor::lt(const Tensor& other) const { return eagre::lt(*this, other); }
Tensor Tensor::lt(Scalar other) const { return eagre::lt(*this, other); }
Tensor Tensor::le(const Tensor& other) const { return eagre::le(*this, other); }
Tensor Tensor::le(Scalar other) const { return eagre::le(*this, other); }
Tensor Tensor::gt(const Tensor& other) const { return eagre::gt(*this, other); }
Tensor Tensor::gt(Scalar other) const { return eagre::gt(*this, other); }
Tensor Tensor::ge(const Tensor& other) const { return eagre::ge(*this, other); }
Tensor Tensor::ge(Scalar other) const { return eagre::ge(*this, other); }
Tensor Tensor::isnan() const { return eagre::isnan(*this); }
Tensor Tensor::isinf() const { return eagre::isinf(*this); }
Tensor Tensor::isfinite() const { return eagre::isfinite(*this); }
Tensor Tensor::isclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return eagre::isclose(*this, other, rtol, atol, equal_nan);
}
bool Tensor::allclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return eagre::allclose(*this, other, rtol, atol, equal_nan);
}
bool Tensor::equal(const Tensor& other) const { return eagre::equal(*this, other); }

const Tensor& Tensor::eq_(const Tensor& other) const {
  return ops::overwrite("eq_", *this, [&] { return eq(other); });
}
const Tensor& Tensor::eq_(Scalar other) const {
  return ops::overwrite("eq_", *this, [&] { return eq(other); });
}
const Tensor& Tensor::ne_(const Tensor& other) const {
  return ops::overwrite("ne_", *this, [&] { return ne(other); });
}
const Tensor& Tensor::ne_(Scalar other) const {
  return ops::overwrite("ne_", *this, [&] { return ne(other); });
}
const Tensor& Tensor::lt_(const Tensor& other) const {
  return ops::overwrite("lt_", *this, [&] { return lt(other); });
}
const Tensor& Tensor::lt_(Scalar other) const {
  return ops::overwrite("lt_", *this, [&] { return lt(other); });
}
const Tensor& Tensor::le_(const Tensor& other) const {
  return ops::overwrite("le_", *this, [&] { return le(other); });
}
const Tensor& Tensor::le_(Scalar other) const {
  return ops::overwrite("le_", *this, [&] { return le(other); });
}
const Tensor& Tensor::gt_(const Tensor& other) const {
  return ops::overwrite("gt_", *this, [&] { return gt(other); });
}
const Tensor& Tensor::gt_(Scalar other) const {
  return ops::overwrite("gt_", *this, [&] { return gt(other); });
}
const Tensor& Tensor::ge_(const Tensor& other) const {
  return ops::overwrite("ge_", *this, [&] { return ge(other); });
}
const Tensor& Tensor::ge_(Scalar other) const {
  return ops::overwrite("ge_", *this, [&] { return ge(other); });
}

Tensor operator==(const Tensor& a, const Tensor& b) { return eq(a, b); }
Tensor operator==(const Tensor& a, Scalar b) { return eq(a, b); }
Tensor operator==(Scalar a, const Tensor& b) { return eq(b, a); }
Tensor operator!=(const Tensor& a, const Tensor& b) { return ne(a, b); }
Tensor operator!=(const Tensor& a, Scalar b) { return ne(a, b); }
Tensor operator!=(Scalar a, const Tensor& b) { return ne(b, a); }
Tensor operator<(const Tensor& a, const Tensor& b) { return lt(a, b); }
Tensor operator<(const Tensor& a, Scalar b) { return lt(a, b); }
Tensor operator<(Scalar a, const Tensor& b) { return gt(b, a); }
Tensor operator<=(const Tensor& a, const Tensor& b) { return le(a, b); }
Tensor operator<=(const Tensor& a, Scalar b) { return le(a, b); }
Tensor operator<=(Scalar a, const Tensor& b) { return ge(b, a); }
Tensor operator>(const Tensor& a, const Tensor& b) { return gt(a, b); }
Tensor operator>(const Tensor& a, Scalar b) { return gt(a, b); }
Tensor operator>(Scalar a, const Tensor& b) { return lt(b, a); }
Tensor operator>=(const Tensor& a, const Tensor& b) { return ge(a, b); }
Tensor operator>=(const Tensor& a, Scalar b) { return ge(a, b); }
Tensor operator>=(Scalar a, const Tensor& b) { return le(b, a); }

}  // namespace eagre
#endif
