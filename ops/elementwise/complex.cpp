// Making complex numbers, and their conjugates and directions.
#include <numbers>

#include "ops/in_place.hpp"
#include "ops/precision.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/complex.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct FromParts : Elementwise<FromParts> {
  static constexpr std::string_view kName = "complex";
  template <std::floating_point T>
  static std::complex<T> element(T real, T imag) {
    return {real, imag};
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& /*real*/, const Tensor& /*imag*/,
                         const Tensor& /*y*/) {
    return input == 0 ? real(dy) : imag(dy);
  }
};

struct Conj : Elementwise<Conj> {
  static constexpr std::string_view kName = "conj";
  template <class Z>
  static Z on_complex(Z z) {
    return {z.real(), -z.imag()};
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*z*/, const Tensor& /*y*/) { return conj(dy); }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

static void require_parts(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || (a.dtype() != kFloat32 && a.dtype() != kFloat64))
    fail(op, "expected two float32 or two float64 tensors, got ", a.dtype(), " and ", b.dtype());
}

Tensor complex(const Tensor& real, const Tensor& imag) {
  if (auto wide = ops::in_float32(complex, real, imag)) return *wide;
  require_parts("complex", real, imag);
  return ops::map(EAGRE_ELEMENTWISE(FromParts), {real, imag});
}

Tensor polar(const Tensor& abs, const Tensor& angle) {
  if (auto wide = ops::in_float32(polar, abs, angle)) return *wide;
  require_parts("polar", abs, angle);
  return complex(abs * cos(angle), abs * sin(angle));
}

Tensor conj(const Tensor& self) {
  return self.is_complex() ? ops::map(EAGRE_ELEMENTWISE(Conj), {self}) : self;
}
Tensor adjoint(const Tensor& self) { return conj(self.mT()); }

Tensor angle(const Tensor& self) {
  if (!self.is_complex()) {
    const Tensor x = self.is_floating_point() ? self : to(self, kFloat32);
    return where(isnan(x), x.detach(), relu(-sign(x)) * std::numbers::pi);
  }
  // Zero has no direction, and passes no gradient.
  const Tensor z = where(self == 0, self.detach(), self);
  return atan2(imag(z), real(z));
}

Tensor sgn(const Tensor& self) {
  if (!self.is_complex()) return sign(self);
  const Tensor size = abs(self);
  return self / where(size == 0, HUGE_VAL, size);
}

Tensor Tensor::conj() const { return eagre::conj(*this); }
Tensor Tensor::adjoint() const { return eagre::adjoint(*this); }
Tensor Tensor::angle() const { return eagre::angle(*this); }
Tensor Tensor::sgn() const { return eagre::sgn(*this); }
const Tensor& Tensor::sgn_() const {
  return ops::overwrite("sgn_", *this, [&] { return sgn(); });
}

}  // namespace eagre
#endif
