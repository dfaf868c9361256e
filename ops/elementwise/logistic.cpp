// The logistic function, its relatives, and the smooth rectifiers that are made of it.
#include "ops/in_place.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/logistic.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct SigmoidGradient : Elementwise<SigmoidGradient> {
  static constexpr std::string_view kName = "sigmoid_gradient";
  template <class V>
  static V compute(V dy, V y) {
    return dy * (1 - y) * y;
  }
  static Tensor gradient(size_t input, const Tensor& d, const Tensor& dy, const Tensor& y,
                         const Tensor& /*dx*/) {
    return input == 0 ? of({d, y}) : d * dy * (1 - 2 * y);
  }
};

struct Sigmoid : Elementwise<Sigmoid> {
  static constexpr std::string_view kName = "sigmoid";
  template <class V>
  static V compute(V x) {
    return sigmoid(x);
  }
  static Tensor gradient(const Tensor& dy, const Tensor& /*x*/, const Tensor& y) {
    return SigmoidGradient::of({dy, y});
  }
};

struct LogSigmoid : Activation<LogSigmoid> {
  static constexpr std::string_view kName = "log_sigmoid";
  static constexpr std::string_view kGradientName = "log_sigmoid_gradient";
  template <class V>
  static V compute(V x) {
    return at_most(x, V::splat(0)) - log1p(exp(-abs(x)));
  }
  template <class V>
  static V slope(V dy, V x) {
    return dy * sigmoid(-x);
  }
  static Tensor curvature(const Tensor& x) {
    const Tensor s = sigmoid(x);
    return (s - 1) * s;
  }
};

struct Logit : Elementwise<Logit> {
  static constexpr std::string_view kName = "logit";
  template <class V>
  static V compute(V x) {
    return log(x / (1 - x));
  }
  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return where((x < 0) | (x > 1), std::numeric_limits<double>::quiet_NaN(), dy / (x * (1 - x)));
  }
};

struct Silu : Activation<Silu> {
  static constexpr std::string_view kName = "silu";
  static constexpr std::string_view kGradientName = "silu_gradient";
  template <class V>
  static V compute(V x) {
    return x / (2 * half_of_one_plus_exp(-x));
  }
  template <class V>
  static V slope(V dy, V x) {
    const V s = sigmoid(x);
    return dy * s * (1 + x * (1 - s));
  }
  static Tensor curvature(const Tensor& x) {
    const Tensor s = sigmoid(x);
    return s * (1 - s) * (2 + x * (1 - 2 * s));
  }
};

struct Softplus : Elementwise<Softplus> {
  static constexpr std::string_view kName = "softplus";
  template <class V>
  static V compute(V x, V beta, V threshold) {
    const V scaled = x * beta;
    const V curve = at_least(scaled, V::splat(0)) + log1p(exp(-abs(scaled)));
    return choose(scaled > threshold, x, curve / beta);
  }
  static Tensor gradient(size_t /*input*/, const Tensor& dy, const Tensor& x, const Tensor& beta,
                         const Tensor& threshold, const Tensor& /*y*/) {
    return dy * where(x * beta > threshold, 1, sigmoid(x * beta));
  }
};

// `x * tanh(softplus(x))`. With `e = exp(x)` and `n = e * (e + 2)`, that tangent is `n / (n + 2)`.
struct Mish : Activation<Mish> {
  static constexpr std::string_view kName = "mish";
  static constexpr std::string_view kGradientName = "mish_gradient";
  // From here on the tangent rounds to one, and `n` would soon overflow.
  static constexpr double kSaturated = 30;

  template <class V>
  static V compute(V x) {
    const V e = exp(at_most(x, V::splat(kSaturated)));
    const V n = e * (e + 2);
    return x * (n / (n + 2));
  }
  template <class V>
  static V slope(V dy, V x) {
    const V e = exp(at_most(x, V::splat(kSaturated)));
    const V n = e * (e + 2);
    const V t = n / (n + 2);
    return dy * (t + x * (e / (1 + e)) * (1 - t * t));
  }
  static Tensor curvature(const Tensor& x) {
    const Tensor s = sigmoid(x);
    const Tensor t = tanh(softplus(x));
    return s * (1 - t * t) * (2 + x * (1 - s - 2 * t * s));
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

Tensor sigmoid(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Sigmoid), {self}); }

Tensor log_sigmoid(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(LogSigmoid), {self}); }
Tensor silu(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Silu), {self}); }
Tensor mish(const Tensor& self) { return ops::map(EAGRE_ELEMENTWISE(Mish), {self}); }

Tensor logit(const Tensor& self, std::optional<double> eps) {
  if (!eps || *eps < 0) return ops::map(EAGRE_ELEMENTWISE(Logit), {self});
  // Unlike with `clamp`, the bounds themselves pass a gradient.
  return logit(where(self < *eps, *eps, where(self > 1 - *eps, 1 - *eps, self)));
}

Tensor softplus(const Tensor& self, Scalar beta, Scalar threshold) {
  return ops::map(EAGRE_ELEMENTWISE(Softplus), {self, beta, threshold});
}

Tensor glu(const Tensor& self, int64_t dim) {
  if (self.dim() == 0) fail("glu", "expected at least one dimension, got a 0-d tensor");
  const int64_t size = self.sizes()[core::wrap_dim("glu", dim, self.dim())];
  if (size % 2 != 0) fail("glu", "dimension ", dim, " of ", self.sizes(), " must be even to be halved");
  return narrow(self, dim, 0, size / 2) * sigmoid(narrow(self, dim, size / 2, size / 2));
}

Tensor Tensor::sigmoid() const& { return eagre::sigmoid(*this); }
Tensor Tensor::sigmoid() && { return ops::map(EAGRE_ELEMENTWISE(Sigmoid), {Tensor(std::move(*this))}); }
Tensor Tensor::logit(std::optional<double> eps) const { return eagre::logit(*this, eps); }

const Tensor& Tensor::sigmoid_() const {
  return ops::map_in_place("sigmoid_", EAGRE_ELEMENTWISE(Sigmoid), {*this});
}

const Tensor& Tensor::logit_(std::optional<double> eps) const {
  return ops::overwrite("logit_", *this, [&] { return logit(eps); });
}

}  // namespace eagre
#endif
