// Exponentials and logarithms.
#define EAGRE_SIMD_SOURCE "ops/elementwise/exponential.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Exp : Elementwise<Exp> {
  static constexpr std::string_view kName = "exp";
  template <class V>
  static V compute(V x) {
    return exp(x);
  }
  template <class Z>
  static Z on_complex(Z z) {
    return std::exp(z);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) { return dy * conj(y); }
};

struct Exp2 : Elementwise<Exp2> {
  static constexpr std::string_view kName = "exp2";
  template <class V>
  static V compute(V x) {
    return exp2(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return dy * y * std::numbers::ln2;
  }
};

struct Expm1 : Elementwise<Expm1> {
  static constexpr std::string_view kName = "expm1";
  template <class V>
  static V compute(V x) {
    return expm1(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy * exp(x); }
};

struct Log : Elementwise<Log> {
  static constexpr std::string_view kName = "log";
  template <class V>
  static V compute(V x) {
    return log(x);
  }
  template <class Z>
  static Z on_complex(Z z) {
    return std::log(z);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy / conj(x); }
};

struct Log2 : Elementwise<Log2> {
  static constexpr std::string_view kName = "log2";
  template <class V>
  static V compute(V x) {
    return log2(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return dy / x * std::numbers::log2e;
  }
};

struct Log10 : Elementwise<Log10> {
  static constexpr std::string_view kName = "log10";
  template <class V>
  static V compute(V x) {
    return log10(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return dy * std::numbers::log10e / x;
  }
};

struct Log1p : Elementwise<Log1p> {
  static constexpr std::string_view kName = "log1p";
  template <class V>
  static V compute(V x) {
    return log1p(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) { return dy / (x + 1); }
};

struct LogAddExp : Elementwise<LogAddExp> {
  static constexpr std::string_view kName = "logaddexp";
  template <class V>
  static V compute(V a, V b) {
    const V gap = choose(a == b, 0, abs(a - b));
    return at_least(a, b) + log1p(exp(-gap));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    return dy * sigmoid(input == 0 ? a - b : b - a);
  }
};

struct XLogY : Elementwise<XLogY> {
  static constexpr std::string_view kName = "xlogy";
  template <class V>
  static V compute(V a, V b) {
    return choose((a == 0) & !is_nan(b), 0, a * log(b));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& /*y*/) {
    return input == 0 ? where((a == 0) & (b <= 0), 0, of({dy, b})) : dy * (a / b);
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor exp(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Exp), {self}); }
Tensor log(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Log), {self}); }

Tensor exp2(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Exp2), {self}); }
Tensor expm1(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Expm1), {self}); }
Tensor log2(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Log2), {self}); }
Tensor log10(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Log10), {self}); }
Tensor log1p(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Log1p), {self}); }
Tensor logaddexp(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(LogAddExp), {self, other});
}
Tensor xlogy(const Tensor& self, const Tensor& other) {
  return ops::map(EAGRE_ELEMENTWISE(XLogY), {self, other});
}

Tensor Tensor::exp() const& { return eagre::exp(*this); }
Tensor Tensor::exp() && { return ops::map(EAGRE_ELEMENTWISE(Exp), {Tensor(std::move(*this))}); }
Tensor Tensor::log() const& { return eagre::log(*this); }
Tensor Tensor::log() && { return ops::map(EAGRE_ELEMENTWISE(Log), {Tensor(std::move(*this))}); }
Tensor Tensor::exp2() const { return eagre::exp2(*this); }
Tensor Tensor::expm1() const { return eagre::expm1(*this); }
Tensor Tensor::log2() const { return eagre::log2(*this); }
Tensor Tensor::log10() const { return eagre::log10(*this); }
Tensor Tensor::log1p() const { return eagre::log1p(*this); }
Tensor Tensor::logaddexp(const Tensor& other) const { return eagre::logaddexp(*this, other); }
Tensor Tensor::xlogy(const Tensor& other) const { return eagre::xlogy(*this, other); }

const Tensor& Tensor::exp_() const { return ops::map_in_place("exp_", EAGRE_ELEMENTWISE(Exp), {*this}); }
const Tensor& Tensor::expm1_() const {
  return ops::map_in_place("expm1_", EAGRE_ELEMENTWISE(Expm1), {*this});
}
const Tensor& Tensor::log_() const { return ops::map_in_place("log_", EAGRE_ELEMENTWISE(Log), {*this}); }
const Tensor& Tensor::log1p_() const {
  return ops::map_in_place("log1p_", EAGRE_ELEMENTWISE(Log1p), {*this});
}

const Tensor& Tensor::exp2_() const { return ops::map_in_place("exp2_", EAGRE_ELEMENTWISE(Exp2), {*this}); }
const Tensor& Tensor::log2_() const { return ops::map_in_place("log2_", EAGRE_ELEMENTWISE(Log2), {*this}); }
const Tensor& Tensor::log10_() const {
  return ops::map_in_place("log10_", EAGRE_ELEMENTWISE(Log10), {*this});
}
const Tensor& Tensor::xlogy_(const Tensor& other) const {
  return ops::map_in_place("xlogy_", EAGRE_ELEMENTWISE(XLogY), {*this, other});
}

}  // namespace eagre
#endif
