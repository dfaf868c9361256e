// Circular and hyperbolic functions, and their inverses.
#define EAGRE_SIMD_SOURCE "ops/elementwise/trigonometry.cpp"
#include "ops/elementwise/define.hpp"
// This follows `define.hpp`, which chooses the instruction set.
#include "kernels/simd/vector_trigonometry.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

// `sqrt(x * x + 1)`, where the square may overflow.
inline Tensor radius(const Tensor& x) { return hypot(x, core::constant(1, x.dtype())); }

struct Sin : Elementwise<Sin> {
  static constexpr std::string_view kName = "sin";
  template <class V>
  static V compute(V x) {
    return sin(x);
  }
  template <class Z>
  static Z on_complex(Z z) {
    return std::sin(z);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy * conj(cos(x)); }
};

struct Cos : Elementwise<Cos> {
  static constexpr std::string_view kName = "cos";
  template <class V>
  static V compute(V x) {
    return cos(x);
  }
  template <class Z>
  static Z on_complex(Z z) {
    return std::cos(z);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return dy * -conj(sin(x));
  }
};

struct Tan : Elementwise<Tan> {
  static constexpr std::string_view kName = "tan";
  template <class V>
  static V compute(V x) {
    return sin(x) / cos(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) { return dy * (1 + y * y); }
};

struct Asin : Elementwise<Asin> {
  static constexpr std::string_view kName = "asin";
  template <class V>
  static V compute(V x) {
    return asin(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return dy * rsqrt((1 - x) * (1 + x));
  }
};

struct Acos : Elementwise<Acos> {
  static constexpr std::string_view kName = "acos";
  template <class V>
  static V compute(V x) {
    return acos(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return dy * -rsqrt((1 - x) * (1 + x));
  }
};

struct Atan : Elementwise<Atan> {
  static constexpr std::string_view kName = "atan";
  template <class V>
  static V compute(V x) {
    return atan(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    const Tensor length = radius(x);
    return dy / length / length;
  }
};

struct Atan2 : Elementwise<Atan2> {
  static constexpr std::string_view kName = "atan2";
  template <class V>
  static V compute(V a, V b) {
    return atan2(a, b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    // The origin has no gradient.
    const Tensor length = hypot(a, b);
    const Tensor divisor = where(length == 0, std::numeric_limits<double>::infinity(), length);
    return dy * ((input == 0 ? b : -a) / divisor) / divisor;
  }
};

struct Sinh : Elementwise<Sinh> {
  static constexpr std::string_view kName = "sinh";
  template <class V>
  static V compute(V x) {
    return sinh(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy * cosh(x); }
};

struct Cosh : Elementwise<Cosh> {
  static constexpr std::string_view kName = "cosh";
  template <class V>
  static V compute(V x) {
    return cosh(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy * sinh(x); }
};

struct Asinh : Elementwise<Asinh> {
  static constexpr std::string_view kName = "asinh";
  template <class V>
  static V compute(V x) {
    return asinh(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy / radius(x); }
};

struct Acosh : Elementwise<Acosh> {
  static constexpr std::string_view kName = "acosh";
  template <class V>
  static V compute(V x) {
    return acosh(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return dy / (sqrt(x - 1) * sqrt(x + 1));
  }
};

struct Atanh : Elementwise<Atanh> {
  static constexpr std::string_view kName = "atanh";
  template <class V>
  static V compute(V x) {
    return atanh(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return dy / ((1 - x) * (1 + x));
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor sin(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Sin), {self}); }
Tensor cos(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Cos), {self}); }
Tensor tan(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Tan), {self}); }
Tensor asin(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Asin), {self}); }
Tensor acos(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Acos), {self}); }
Tensor atan(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Atan), {self}); }
Tensor atan2(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Atan2), {self, other});
}
Tensor sinh(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Sinh), {self}); }
Tensor cosh(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Cosh), {self}); }
Tensor asinh(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Asinh), {self}); }
Tensor acosh(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Acosh), {self}); }
Tensor atanh(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Atanh), {self}); }

Tensor Tensor::sin() const { return eagre::sin(*this); }
Tensor Tensor::cos() const { return eagre::cos(*this); }
Tensor Tensor::tan() const { return eagre::tan(*this); }
Tensor Tensor::asin() const { return eagre::asin(*this); }
Tensor Tensor::acos() const { return eagre::acos(*this); }
Tensor Tensor::atan() const { return eagre::atan(*this); }
Tensor Tensor::atan2(const Tensor& other) const { return eagre::atan2(*this, other); }
Tensor Tensor::sinh() const { return eagre::sinh(*this); }
Tensor Tensor::cosh() const { return eagre::cosh(*this); }
Tensor Tensor::asinh() const { return eagre::asinh(*this); }
Tensor Tensor::acosh() const { return eagre::acosh(*this); }
Tensor Tensor::atanh() const { return eagre::atanh(*this); }

const Tensor& Tensor::sin_() const { return ops::map_in_place("sin_", EAGRE_ELEMENTWISE(Sin), {*this}); }
const Tensor& Tensor::cos_() const { return ops::map_in_place("cos_", EAGRE_ELEMENTWISE(Cos), {*this}); }

const Tensor& Tensor::tan_() const { return ops::map_in_place("tan_", EAGRE_ELEMENTWISE(Tan), {*this}); }
const Tensor& Tensor::asin_() const { return ops::map_in_place("asin_", EAGRE_ELEMENTWISE(Asin), {*this}); }
const Tensor& Tensor::acos_() const { return ops::map_in_place("acos_", EAGRE_ELEMENTWISE(Acos), {*this}); }
const Tensor& Tensor::atan_() const { return ops::map_in_place("atan_", EAGRE_ELEMENTWISE(Atan), {*this}); }
const Tensor& Tensor::atan2_(const Tensor& other) const {
  return ops::map_in_place("atan2_", EAGRE_ELEMENTWISE(Atan2), {*this, other});
}
const Tensor& Tensor::sinh_() const { return ops::map_in_place("sinh_", EAGRE_ELEMENTWISE(Sinh), {*this}); }
const Tensor& Tensor::cosh_() const { return ops::map_in_place("cosh_", EAGRE_ELEMENTWISE(Cosh), {*this}); }
const Tensor& Tensor::asinh_() const {
  return ops::map_in_place("asinh_", EAGRE_ELEMENTWISE(Asinh), {*this});
}
const Tensor& Tensor::acosh_() const {
  return ops::map_in_place("acosh_", EAGRE_ELEMENTWISE(Acosh), {*this});
}
const Tensor& Tensor::atanh_() const {
  return ops::map_in_place("atanh_", EAGRE_ELEMENTWISE(Atanh), {*this});
}

}  // namespace eagre
#endif
