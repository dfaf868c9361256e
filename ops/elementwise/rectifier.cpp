// Activations that are made of pieces.
#include "ops/precision.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/rectifier.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct ReluGradient : Elementwise<ReluGradient> {
  static constexpr std::string_view kName = "relu_gradient";
  static constexpr bool kIsCheap = true;
  template <class V>
  static V compute(V dy, V y) {
    return choose(y <= 0, 0, dy);
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& /*dy*/, const Tensor& y,
                         const Tensor& /*dx*/) {
    return input == 0 ? of({d, y}) : zeros_like(d);
  }
};

struct Relu : Elementwise<Relu> {
  static constexpr std::string_view kName = "relu";
  static constexpr bool kIsCheap = true;
  template <class V>
  static V compute(V x) {
    return at_least(x, V::splat(0));
  }
  template <Integer T>
  static T element(T x) {
    return x > 0 ? x : 0;
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return ReluGradient::of({dy, y});
  }
};

struct LeakyReluGradient : Elementwise<LeakyReluGradient> {
  static constexpr std::string_view kName = "leaky_relu_gradient";
  template <class V>
  static V compute(V dy, V x, V slope) {
    return choose(x > 0, dy, dy * slope);
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& dy, const Tensor& x,
                         const Tensor& slope, const Tensor& /*dx*/) {
    if (input == 0) return of({d, x, slope});
    return input == 1 ? zeros_like(d) : where(x > 0, 0, d * dy);
  }
};

struct LeakyRelu : Elementwise<LeakyRelu> {
  static constexpr std::string_view kName = "leaky_relu";
  template <class V>
  static V compute(V x, V slope) {
    return choose(x > 0, x, x * slope);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& x, const Tensor& slope,
                         const Tensor& /*y*/) {
    return input == 0 ? LeakyReluGradient::of({dy, x, slope}) : where(x > 0, 0, dy * x);
  }
};

struct EluGradient : Elementwise<EluGradient> {
  static constexpr std::string_view kName = "elu_gradient";
  template <class V>
  static V compute(V dy, V x, V alpha, V rate) {
    return choose(x > 0, dy, dy * alpha * rate * exp(x * rate));
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& dy, const Tensor& x,
                         const Tensor& alpha, const Tensor& rate, const Tensor& /*dx*/) {
    return input == 0 ? of({d, x, alpha, rate}) : where(x < 0, of({d * dy * rate, x, alpha, rate}), 0);
  }
};

struct Elu : Elementwise<Elu> {
  static constexpr std::string_view kName = "elu";
  template <class V>
  static V compute(V x, V alpha, V rate) {
    return choose(x > 0, x, alpha * expm1(x * rate));
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& x, const Tensor& alpha,
                         const Tensor& rate, const Tensor& /*y*/) {
    return EluGradient::of({dy, x, alpha, rate});
  }
};

struct HardSigmoid : Activation<HardSigmoid> {
  static constexpr std::string_view kName = "hardsigmoid";
  static constexpr std::string_view kGradientName = "hardsigmoid_gradient";
  template <class V>
  static V compute(V x) {
    return limited(x + 3, 0, 6) / 6;
  }
  template <class V>
  static V slope(V dy, V x) {
    return choose(abs(x) < 3, dy * (1. / 6), 0);
  }
  static Tensor curvature(const Tensor& x) { return zeros_like(x); }
};

struct HardSwish : Activation<HardSwish> {
  static constexpr std::string_view kName = "hardswish";
  static constexpr std::string_view kGradientName = "hardswish_gradient";
  template <class V>
  static V compute(V x) {
    return x * (limited(x + 3, 0, 6) / 6);
  }
  template <class V>
  static V slope(V dy, V x) {
    return choose(x <= -3, 0, choose(x >= 3, dy, dy * polynomial(x, 0.5, 1. / 3)));
  }
  static Tensor curvature(const Tensor& x) { return to(abs(x) < 3, x.dtype()) / 3; }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor relu(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Relu), {self}); }

Tensor hardsigmoid(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(HardSigmoid), {self}); }
Tensor hardswish(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(HardSwish), {self}); }

Tensor hardtanh(const Tensor& self, Scalar min_val, Scalar max_val) {
  if (min_val.to<double>() > max_val.to<double>())
    fail("hardtanh", "min_val ", min_val, " exceeds max_val ", max_val);
  if (self.is_floating_point()) return clamp(self, min_val, max_val);
  return clamp(self, min_val.to<int64_t>(), max_val.to<int64_t>());
}

Tensor relu6(const Tensor& self) { return hardtanh(self, 0, 6); }

Tensor leaky_relu(const Tensor& self, Scalar negative_slope) {
  return ops::map(EAGRE_ELEMENTWISE(LeakyRelu), {self, negative_slope});
}

Tensor prelu(const Tensor& self, const Tensor& weight) {
  const int64_t channels = self.dim() > 1 ? self.sizes()[1] : 1;
  if (weight.dim() > 1 || (weight.numel() != 1 && weight.numel() != channels)) {
    fail("prelu", "expected one slope or one for each of the ", channels, " channels of ", self.sizes(),
         ", got shape ", weight.sizes());
  }
  if (ops::lowered_dtype(weight.dtype()) != ops::lowered_dtype(self.dtype()))
    fail("prelu", "expected ", self.dtype(), " slopes like the input, got ", weight.dtype());
  core::Shape sizes(self.dim() > 1 ? self.dim() - 1 : 0, 1);
  if (!sizes.empty()) sizes[0] = weight.numel();
  return ops::map(EAGRE_ELEMENTWISE(LeakyRelu), {ops::lowered(self), reshape(ops::lowered(weight), sizes)});
}

Tensor elu(const Tensor& self, Scalar alpha) { return ops::map(EAGRE_ELEMENTWISE(Elu), {self, alpha, 1}); }

Tensor celu(const Tensor& self, Scalar alpha) {
  if (alpha.to<double>() == 0) fail("celu", "alpha cannot be zero");
  return ops::map(EAGRE_ELEMENTWISE(Elu), {self, alpha, 1 / alpha.to<double>()});
}

Tensor selu(const Tensor& self) {
  // The constants for which a layer keeps a mean of zero and a variance of one.
  constexpr double kAlpha = 1.6732632423543772;
  constexpr double kScale = 1.0507009873554805;
  return elu(self, kAlpha) * kScale;
}

Tensor Tensor::relu() const& { return eagre::relu(*this); }
Tensor Tensor::relu() && { return ops::map(EAGRE_ELEMENTWISE(Relu), {Tensor(std::move(*this))}); }
Tensor Tensor::prelu(const Tensor& weight) const { return eagre::prelu(*this, weight); }

const Tensor& Tensor::relu_() const { return ops::map_in_place("relu_", EAGRE_ELEMENTWISE(Relu), {*this}); }

}  // namespace eagre
#endif
