// Losses that compare element with element.
#include "core/dispatch.hpp"
#include "ops/loss/reduced.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/total.hpp"

#define EAGRE_SIMD_SOURCE "ops/elementwise/loss.cpp"
#include "ops/elementwise/define.hpp"

EAGRE_SIMD_BEGIN(eagre::ops)

struct Huber : Elementwise<Huber> {
  static constexpr std::string_view kName = "huber_loss";
  template <class V>
  static V compute(V a, V b, V delta) {
    const V size = abs(a - b);
    return choose(size < delta, 0.5 * size * size, delta * (size - 0.5 * delta));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b,
                         const Tensor& delta, const Tensor& /*y*/) {
    return dy * clamp(input == 0 ? a - b : b - a, -delta, delta);
  }
};

// `Huber` over its `delta`, without the product that could leave the range on the way.
struct SmoothL1 : Elementwise<SmoothL1> {
  static constexpr std::string_view kName = "smooth_l1_loss";
  template <class V>
  static V compute(V a, V b, V beta) {
    const V size = abs(a - b);
    return choose(size < beta, 0.5 * size * (size / beta), size - 0.5 * beta);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& a, const Tensor& b, const Tensor& beta,
                         const Tensor& /*y*/) {
    return dy * (clamp(input == 0 ? a - b : b - a, -beta, beta) / beta);
  }
};

// In both divergences, what the target rules out costs nothing, even where `x` rules it out too.
struct KlDiv : Elementwise<KlDiv> {
  static constexpr std::string_view kName = "kl_div";
  template <class V>
  static V compute(V x, V target) {
    return choose((target == 0) & !is_nan(x), 0, target * (log(target) - x));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& x, const Tensor& target,
                         const Tensor& /*y*/) {
    // As in PyTorch, a target of zero has no gradient: the quotient makes it NaN.
    return input == 0 ? -dy * target : dy * (log(target) - x + target / target);
  }
};

struct KlDivOfLogs : Elementwise<KlDivOfLogs> {
  static constexpr std::string_view kName = "kl_div_of_logs";
  template <class V>
  static V compute(V x, V target) {
    return choose((target == -std::numeric_limits<double>::infinity()) & !is_nan(x), 0,
                  exp(target) * (target - x));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& x, const Tensor& target,
                         const Tensor& /*y*/) {
    return input == 0 ? -dy * exp(target) : dy * (of({x, target}) + exp(target));
  }
};

struct BinaryCrossEntropy : Elementwise<BinaryCrossEntropy> {
  static constexpr std::string_view kName = "binary_cross_entropy";
  // PyTorch's stand-ins, which keep the loss and its gradient finite at probabilities of zero and one.
  static constexpr double kLogOfZero = -100;
  static constexpr double kVarianceOfCertainty = 1e-12F;

  template <class V>
  static V compute(V p, V target) {
    if (any_lane(!((p >= 0) & (p <= 1) & (target >= 0) & (target <= 1))))
      fail(kName, "probabilities and targets must lie in [0, 1]");
    return (target - 1) * choose(p == 1, kLogOfZero, log1p(-p)) - target * choose(p == 0, kLogOfZero, log(p));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& p, const Tensor& target,
                         const Tensor& /*y*/) {
    if (input == 1) return -dy * logit(p);
    // An infinite gradient would become NaN in the sigmoid that made so small a probability.
    const double most =
        p.dtype() == kFloat64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
    const Tensor variance = (1 - p) * p;
    return clamp(dy * (p - target) / where(variance == 0, kVarianceOfCertainty, variance), -most, most);
  }
};

// `sigmoid(x) - target`, measured from the nearer of zero and one, which a confident sigmoid rounds to.
struct SigmoidError : Elementwise<SigmoidError> {
  static constexpr std::string_view kName = "sigmoid_error";
  template <class V>
  static V compute(V x, V target) {
    const V doubt = sigmoid(-abs(x));
    return choose(x > 0, (1 - target) - doubt, doubt - target);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& x, const Tensor& /*target*/,
                         const Tensor& /*y*/) {
    return input == 0 ? dy * sigmoid(x) * sigmoid(-x) : -dy;
  }
};

struct LogitCrossEntropy : Elementwise<LogitCrossEntropy> {
  static constexpr std::string_view kName = "binary_cross_entropy_with_logits";
  template <class V>
  static V compute(V x, V target) {
    const V missed = choose(x > 0, 1 - target, target);
    return choose(missed == 0, 0, missed * abs(x)) + log1p(exp(-abs(x)));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& x, const Tensor& target,
                         const Tensor& /*y*/) {
    return input == 0 ? dy * SigmoidError::of({x, target}) : -dy * x;
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

namespace {

using ops::reduced;
using ops::refuse_all_pairs;

// The difference of bytes would wrap around.
Tensor error_of(const Tensor& self, const Tensor& target) {
  return ops::common_dtype({self, target}) == kUInt8 ? maximum(self, target) - minimum(self, target)
                                                     : self - target;
}

void require_same_shape(std::string_view op, const Tensor& self, const Tensor& target) {
  if (self.sizes() != target.sizes())
    fail(op, "expected a target of the input's shape ", self.sizes(), ", got ", target.sizes());
}

void require_weight(std::string_view op, const Tensor& self, const Tensor& weight) {
  if (weight.defined() && !core::broadcasts_to(weight.sizes(), self.sizes())) {
    fail(op, "a weight of shape ", weight.sizes(), " does not broadcast to the input's ", self.sizes());
  }
}

Tensor weighted(Tensor losses, const Tensor& weight) {
  return weight.defined() ? std::move(losses) * weight : losses;
}

}  // namespace

Tensor mse_loss(const Tensor& self, const Tensor& target, Reduction reduction) {
  if (auto wide = ops::in_float32(mse_loss, self, target, reduction)) return *wide;
  refuse_all_pairs("mse_loss", self, target);
  const Dtype common = ops::common_dtype({self, target});
  if (is_complex(common)) core::fail_dtype("mse_loss", common);
  const Dtype dtype = is_floating_point(common) ? common : kFloat32;
  const Tensor errors = to(self, dtype) - to(target, dtype);
  if (reduction == Reduction::None) return square(errors);
  const double count = reduction == Reduction::Mean ? static_cast<double>(errors.numel()) : 1;
  return ops::total(ops::Total::MeanSquare, errors, core::first_dims(errors.dim()), false, count);
}

Tensor l1_loss(const Tensor& self, const Tensor& target, Reduction reduction) {
  if (auto wide = ops::in_float32(l1_loss, self, target, reduction)) return *wide;
  refuse_all_pairs("l1_loss", self, target);
  return reduced(abs(error_of(self, target)), reduction);
}

Tensor huber_loss(const Tensor& self, const Tensor& target, Reduction reduction, double delta) {
  if (auto wide = ops::in_float32(huber_loss, self, target, reduction, delta)) return *wide;
  if (delta <= 0) fail("huber_loss", "delta must be positive, got ", delta);
  refuse_all_pairs("huber_loss", self, target);
  return reduced(ops::map(EAGRE_ELEMENTWISE(Huber), {self, target, delta}), reduction);
}

Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, Reduction reduction, double beta) {
  if (auto wide = ops::in_float32(smooth_l1_loss, self, target, reduction, beta)) return *wide;
  if (beta < 0) fail("smooth_l1_loss", "beta cannot be negative, got ", beta);
  refuse_all_pairs("smooth_l1_loss", self, target);
  if (beta == 0) return l1_loss(self, target, reduction);
  return reduced(ops::map(EAGRE_ELEMENTWISE(SmoothL1), {self, target, beta}), reduction);
}

Tensor kl_div(const Tensor& self, const Tensor& target, Reduction reduction, bool log_target) {
  if (auto wide = ops::in_float32(kl_div, self, target, reduction, log_target)) return *wide;
  refuse_all_pairs("kl_div", self, target);
  const ir::Primitive& divergence = log_target ? EAGRE_ELEMENTWISE(KlDivOfLogs) : EAGRE_ELEMENTWISE(KlDiv);
  return reduced(ops::map(divergence, {self, target}), reduction);
}

Tensor binary_cross_entropy(const Tensor& self, const Tensor& target, const Tensor& weight,
                            Reduction reduction) {
  if (auto wide = ops::in_float32(binary_cross_entropy, self, target, weight, reduction)) return *wide;
  require_same_shape("binary_cross_entropy", self, target);
  require_weight("binary_cross_entropy", self, weight);
  return reduced(weighted(ops::map(EAGRE_ELEMENTWISE(BinaryCrossEntropy), {self, target}), weight),
                 reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target, const Tensor& weight,
                                        const Tensor& pos_weight, Reduction reduction) {
  if (auto wide =
          ops::in_float32(binary_cross_entropy_with_logits, self, target, weight, pos_weight, reduction))
    return *wide;
  constexpr std::string_view kOp = "binary_cross_entropy_with_logits";
  require_same_shape(kOp, self, target);
  require_weight(kOp, self, weight);
  require_weight(kOp, self, pos_weight);
  Tensor losses = pos_weight.defined()
                      ? (target - 1) * log_sigmoid(-self) - pos_weight * target * log_sigmoid(self)
                      : ops::map(EAGRE_ELEMENTWISE(LogitCrossEntropy), {self, target});
  return reduced(weighted(std::move(losses), weight), reduction);
}

}  // namespace eagre
#endif
