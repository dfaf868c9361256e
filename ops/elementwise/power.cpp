// Powers and roots.
#include <algorithm>

#include "ops/fill_value.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/power.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Sqrt : Elementwise<Sqrt> {
  static constexpr std::string_view kName = "sqrt";
  template <class V>
  static V compute(V x) {
    return sqrt(x);
  }
  template <class Z>
  static Z on_complex(Z z) {
    return std::sqrt(z);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return dy / (2 * conj(y));
  }
};

struct Rsqrt : Elementwise<Rsqrt> {
  static constexpr std::string_view kName = "rsqrt";
  template <class V>
  static V compute(V x) {
    return 1 / sqrt(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return -0.5 * dy * y * y * y;
  }
};

struct Reciprocal : Elementwise<Reciprocal> {
  static constexpr std::string_view kName = "reciprocal";
  template <class V>
  static V compute(V x) {
    return 1 / x;
  }
  template <class Z>
  static Z on_complex(Z z) {
    return over(Z(1), z);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return -dy * conj(y) * conj(y);
  }
};

struct Hypot : Elementwise<Hypot> {
  static constexpr std::string_view kName = "hypot";
  template <class V>
  static V compute(V a, V b) {
    return hypot(a, b);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b, const Tensor& y) {
    return dy * ((input == 0 ? a : b) / y);
  }
};

// The power from that of the base's magnitude, with the special cases of `std::pow`.
inline Vec<float> signed_power(Vec<float> size, Vec<float> base, Vec<float> exponent) {
  using Limits = std::numeric_limits<float>;
  const auto is_whole = trunc(exponent) == exponent;
  const auto is_even = trunc(exponent * 0.5) * 2 == exponent;
  const auto is_complex = (base < 0) & (base >= Limits::lowest()) & !is_whole;
  const auto is_one = (exponent == 0) | (base == 1) | ((base == -1) & is_even);
  const Vec<float> real = choose(is_whole & !is_even, with_sign_of(size, base), size);
  return choose(is_one, 1, choose(is_complex, Limits::quiet_NaN(), real));
}

// The exponential magnifies the error of the logarithm, so both are taken in float64. Each has a loop of its
// own, because together they are a longer chain than the CPU can overlap with the next.
inline void float32_powers(void* output, const void* const* inputs, int64_t count) {
  using Wide = Vec<double>;
  constexpr int64_t kBlock = 128;
  for (int64_t start = 0; start < count; start += kBlock) {
    const int64_t length = std::min(kBlock, count - start);
    const float* bases = static_cast<const float*>(inputs[0]) + start;
    const float* exponents = static_cast<const float*>(inputs[1]) + start;
    double wide[kBlock] = {};
    float sizes[kBlock];
    for (int64_t i = 0; i < length; ++i) wide[i] = std::abs(bases[i]);
    for (int64_t i = 0; i < length; i += Wide::kLanes) log(Wide::load(wide + i)).store(wide + i);
    for (int64_t i = 0; i < length; ++i) wide[i] *= exponents[i];
    for (int64_t i = 0; i < length; i += Wide::kLanes) exp(Wide::load(wide + i)).store(wide + i);
    for (int64_t i = 0; i < length; ++i) sizes[i] = static_cast<float>(wide[i]);
    const void* const operands[] = {sizes, bases, exponents};
    kernels::HWY_NAMESPACE::loop_of<&signed_power>()(static_cast<float*>(output) + start, operands, length);
  }
}

struct Pow : Elementwise<Pow> {
  static constexpr std::string_view kName = "pow";
  static constexpr ir::ElementKernel kFloat32Loop = &float32_powers;
  template <std::same_as<double> T>
  static T element(T base, T exponent) {
    return std::pow(base, exponent);
  }
  template <Integer T>
  static T element(T base, T exponent) {
    // A fraction rounds to zero.
    if (std::cmp_less(exponent, 0) && base != 1 && std::cmp_not_equal(base, -1)) return 0;
    uint64_t result = 1;
    for (uint64_t factor = wrapping(base), bits = wrapping(exponent); bits != 0;
         factor *= factor, bits /= 2) {
      if (bits % 2 != 0) result *= factor;
    }
    return static_cast<T>(result);
  }
  template <class Z>
  static Z on_complex(Z base, Z exponent) {
    return exponent == Z() ? Z(1) : std::pow(base, exponent);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& base, const Tensor& exponent,
                         const Tensor& y) {
    if (input == 0) return where(exponent == 0, 0, dy * conj(exponent * pow(base, exponent - 1)));
    return dy * where((base == 0) & (real(exponent) >= 0), 0, conj(y * log(base)));
  }
};

// The common exponents, which need no logarithm. Unlike `sqrt` and `reciprocal`, they save their input.
template <int Halves>
struct FixedPower : Elementwise<FixedPower<Halves>> {
  static constexpr double kExponent = Halves / 2.0;
  static constexpr std::string_view kName =
      std::array{"pow_minus_two", "", "pow_minus_one", "pow_minus_half", "", "pow_half", "", "", "square", "",
                 "cube",          "", "pow_four"}[Halves + 4];

  template <class V>
  static V compute(V x) {
    if constexpr (Halves < 0) {
      return 1 / FixedPower<-Halves>::compute(x);
    } else if constexpr (Halves <= 2) {
      return Halves == 1 ? sqrt(x) : x;
    } else {
      return x * FixedPower<Halves - 2>::compute(x);
    }
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    // A lower negative power would leave the range long before the gradient does.
    if (kExponent < 0) return dy * kExponent * pow(x, kExponent) / x;
    return dy * (kExponent * (kExponent == 2 ? x : pow(x, kExponent - 1)));
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

namespace ops {

static const Primitive* fixed_power(double exponent) {
  if (exponent == 2) return &EAGRE_ELEMENTWISE(FixedPower<4>);
  if (exponent == 3) return &EAGRE_ELEMENTWISE(FixedPower<6>);
  if (exponent == 4) return &EAGRE_ELEMENTWISE(FixedPower<8>);
  if (exponent == 0.5) return &EAGRE_ELEMENTWISE(FixedPower<1>);
  if (exponent == -0.5) return &EAGRE_ELEMENTWISE(FixedPower<-1>);
  if (exponent == -1) return &EAGRE_ELEMENTWISE(FixedPower<-2>);
  return exponent == -2 ? &EAGRE_ELEMENTWISE(FixedPower<-4>) : nullptr;
}

}  // namespace ops

Tensor sqrt(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Sqrt), {self}); }

Tensor rsqrt(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Rsqrt), {self}); }
Tensor reciprocal(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Reciprocal), {self}); }
Tensor hypot(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(Hypot), {self, other});
}

Tensor square(const Tensor& self) { return pow(self, 2); }

Tensor pow(const Tensor& self, const Tensor& exponent) {
  return ops::map(EAGRE_ELEMENTWISE(Pow), {self, exponent});
}
Tensor pow(Scalar self, const Tensor& exponent) { return ops::map(EAGRE_ELEMENTWISE(Pow), {self, exponent}); }

Tensor pow(const Tensor& self, Scalar exponent) {
  if (self.is_complex() || exponent.is_complex()) {
    // The general power goes through a logarithm, which makes even a square inexact.
    const double power = exponent.is_complex() ? 0 : exponent.real();
    if (power == 1) return clone(self);
    if (power == 2 || power == 3 || power == 4) return self * (power == 2 ? self : pow(self, power - 1));
    if (power == -1 || power == -2) return reciprocal(pow(self, -power));
    if (power == 0.5) return sqrt(self);
  } else if (self.is_floating_point() || exponent.is_floating_point()) {
    if (const ir::Primitive* fixed = ops::fixed_power(exponent.to<double>())) return ops::map(*fixed, {self});
  } else if (exponent.to<int64_t>() < 0) {
    fail("pow", "cannot raise ", self.dtype(), " values to the negative power ", exponent,
         "; use a floating-point base or exponent");
  } else if (!ops::holds_integer(ops::common_dtype({self, exponent}), exponent.to<int64_t>())) {
    fail("pow", "the exponent ", exponent, " is out of the range of ", self.dtype(),
         "; convert with to(kInt64)");
  }
  return ops::map(EAGRE_ELEMENTWISE(Pow), {self, exponent});
}

Tensor Tensor::sqrt() const& { return eagre::sqrt(*this); }
Tensor Tensor::sqrt() && { return ops::map(EAGRE_ELEMENTWISE(Sqrt), {Tensor(std::move(*this))}); }
Tensor Tensor::pow(const Tensor& exponent) const { return eagre::pow(*this, exponent); }
Tensor Tensor::pow(Scalar exponent) const { return eagre::pow(*this, exponent); }
Tensor Tensor::square() const { return eagre::square(*this); }
Tensor Tensor::reciprocal() const { return eagre::reciprocal(*this); }
Tensor Tensor::rsqrt() const { return eagre::rsqrt(*this); }
Tensor Tensor::hypot(const Tensor& other) const { return eagre::hypot(*this, other); }

const Tensor& Tensor::sqrt_() const { return ops::map_in_place("sqrt_", EAGRE_ELEMENTWISE(Sqrt), {*this}); }
const Tensor& Tensor::pow_(const Tensor& exponent) const {
  return ops::overwrite("pow_", *this, [&] { return eagre::pow(*this, exponent); });
}
const Tensor& Tensor::pow_(Scalar exponent) const {
  return ops::overwrite("pow_", *this, [&] { return eagre::pow(*this, exponent); });
}
const Tensor& Tensor::square_() const {
  return ops::overwrite("square_", *this, [&] { return eagre::square(*this); });
}
const Tensor& Tensor::reciprocal_() const {
  return ops::map_in_place("reciprocal_", EAGRE_ELEMENTWISE(Reciprocal), {*this});
}
const Tensor& Tensor::rsqrt_() const {
  return ops::map_in_place("rsqrt_", EAGRE_ELEMENTWISE(Rsqrt), {*this});
}

const Tensor& Tensor::hypot_(const Tensor& other) const {
  return ops::map_in_place("hypot_", EAGRE_ELEMENTWISE(Hypot), {*this, other});
}

}  // namespace eagre
#endif
