// The error function, and the rectifiers that are made of the normal distribution.
#define EAGRE_SIMD_SOURCE "ops/elementwise/gaussian.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

using std::numbers::inv_sqrtpi, std::numbers::sqrt2;

struct Erf : Elementwise<Erf> {
  static constexpr std::string_view kName = "erf";
  template <class V>
  static V compute(V x) {
    return erf(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return 2 * inv_sqrtpi * exp(-(x * x)) * dy;
  }
};

struct Erfc : Elementwise<Erfc> {
  static constexpr std::string_view kName = "erfc";
  template <class V>
  static V compute(V x) {
    return erfc(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return -2 * inv_sqrtpi * exp(-(x * x)) * dy;
  }
};

struct Erfinv : Elementwise<Erfinv> {
  static constexpr std::string_view kName = "erfinv";
  template <class V>
  static V compute(V x) {
    // Winitzki's estimate is good to three digits, and each step of Halley's method triples them.
    constexpr double kShape = 0.147;
    constexpr int kSteps = sizeof(typename V::Element) == 4 ? 2 : 3;
    const V size = abs(x);
    const V depth = -log((1 - size) * (1 + size));
    const V offset = 2 / (std::numbers::pi * kShape) - 0.5 * depth;
    V root = sqrt(depth / kShape / (sqrt(offset * offset + depth / kShape) + offset));
    for (int step = 0; step < kSteps; ++step) {
      const V error = choose(size < 0.5, erf(root) - size, (1 - size) - erfc(root));
      root = root - error / (2 * inv_sqrtpi * exp(-root * root) + root * error);
    }
    return with_sign_of(choose(size == 1, std::numeric_limits<double>::infinity(), root), x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return 0.5 / inv_sqrtpi * exp(y * y) * dy;
  }
};

struct Ndtr : Elementwise<Ndtr> {
  static constexpr std::string_view kName = "ndtr";
  template <class V>
  static V compute(V x) {
    return 0.5 * erfc(x * (-sqrt2 / 2));
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return inv_sqrtpi / sqrt2 * exp(x * x * -0.5) * dy;
  }
};

struct Gelu : Activation<Gelu> {
  static constexpr std::string_view kName = "gelu";
  static constexpr std::string_view kGradientName = "gelu_gradient";
  static constexpr double kPeakDensity = inv_sqrtpi / sqrt2;

  template <class V>
  static V compute(V x) {
    const V half = 0.5 * x;
    return multiply_add(half, erf(x * (sqrt2 / 2)), half);
  }
  template <class V>
  static V slope(V dy, V x) {
    return dy * multiply_add(x * kPeakDensity, exp(x * x * -0.5), polynomial(erf(x * (sqrt2 / 2)), 0.5, 0.5));
  }
  static Tensor curvature(const Tensor& x) { return kPeakDensity * exp(x * x * -0.5) * (2 - x * x); }
};

// `x * (1 + tanh(u)) / 2`, where `u` is a cubic in `x`.
struct GeluTanh : Activation<GeluTanh> {
  static constexpr std::string_view kName = "gelu_tanh";
  static constexpr std::string_view kGradientName = "gelu_tanh_gradient";
  static constexpr double kLinear = sqrt2 * inv_sqrtpi;
  static constexpr double kCubic = 0.044715 * kLinear;

  template <class V>
  static V compute(V x) {
    const V half = 0.5 * x;
    return multiply_add(half, tanh(x * polynomial(x * x, kLinear, kCubic)), half);
  }
  template <class V>
  static V slope(V dy, V x) {
    // Long before this the slope is zero or one, and a larger square would overflow.
    constexpr double kFlat = 100;
    x = limited(x, -kFlat, kFlat);
    const V t = tanh(x * polynomial(x * x, kLinear, kCubic));
    return 0.5 * dy * multiply_add(x * (1 - t * t), polynomial(x * x, kLinear, 3 * kCubic), 1 + t);
  }
  static Tensor curvature(const Tensor& x) {
    const Tensor t = tanh(x * (kLinear + kCubic * x * x));
    const Tensor rate = kLinear + 3 * kCubic * x * x;
    return (1 - t * t) * (rate + x * (3 * kCubic * x - t * rate * rate));
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor erf(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Erf), {self}); }
Tensor erfc(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Erfc), {self}); }
Tensor erfinv(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Erfinv), {self}); }
Tensor special_ndtr(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Ndtr), {self}); }

Tensor gelu(const Tensor& self, std::string_view approximate) {
  if (approximate == "none") return ops::map(EAGRE_ELEMENTWISE(Gelu), {self});
  if (approximate != "tanh")
    fail("gelu", R"(approximate must be "none" or "tanh", got ")", approximate, "\"");
  return ops::map(EAGRE_ELEMENTWISE(GeluTanh), {self});
}

Tensor Tensor::erf() const { return eagre::erf(*this); }
Tensor Tensor::erfc() const { return eagre::erfc(*this); }
Tensor Tensor::erfinv() const { return eagre::erfinv(*this); }

const Tensor& Tensor::erf_() const { return ops::map_in_place("erf_", EAGRE_ELEMENTWISE(Erf), {*this}); }
const Tensor& Tensor::erfinv_() const {
  return ops::map_in_place("erfinv_", EAGRE_ELEMENTWISE(Erfinv), {*this});
}

const Tensor& Tensor::erfc_() const { return ops::map_in_place("erfc_", EAGRE_ELEMENTWISE(Erfc), {*this}); }

}  // namespace eagre
#endif
