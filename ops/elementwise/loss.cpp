// Losses that compare element with element.
#include "ops/elementwise/power.hpp"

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

struct BinaryCrossEntropy : Elementwise<BinaryCrossEntropy> {
  static constexpr std::string_view kName = "binary_cross_entropy";
  // PyTorch's floors, which keep the loss and its gradient finite at probabilities of zero and one.
  static constexpr double kLeastLogarithm = -100;
  static constexpr double kLeastVariance = 1e-12F;

  template <class V>
  static V compute(V p, V target) {
    if (any_lane(!((p >= 0) & (p <= 1) & (target >= 0) & (target <= 1))))
      fail(kName, "probabilities and targets must lie in [0, 1]");
    const V floor = V::splat(kLeastLogarithm);
    return (target - 1) * at_least(log1p(-p), floor) - target * at_least(log(p), floor);
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& p, const Tensor& target,
                         const Tensor& /*y*/) {
    return input == 0 ? dy * (p - target) / clamp_min((1 - p) * p, kLeastVariance) : -dy * logit(p);
  }
};

struct LogitCrossEntropy : Elementwise<LogitCrossEntropy> {
  static constexpr std::string_view kName = "binary_cross_entropy_with_logits";
  template <class V>
  static V compute(V x, V target) {
    return (1 - target) * x - at_most(x, V::splat(0)) + log1p(exp(-abs(x)));
  }
  static Tensor gradient(size_t input, const Tensor& dy, const Tensor& x, const Tensor& target,
                         const Tensor& /*y*/) {
    return input == 0 ? dy * (sigmoid(x) - target) : -dy * x;
  }
};

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre {

namespace {

Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::None) return losses;
  return reduction == Reduction::Mean ? mean(losses) : sum(losses);
}

void require_broadcast(std::string_view op, const Tensor& self, const Tensor& target) {
  if (self.sizes() != target.sizes()) core::broadcast_shapes(op, self.sizes(), target.sizes());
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
  require_broadcast("mse_loss", self, target);
  return reduced(ops::squared_difference(self, target), reduction);
}

Tensor l1_loss(const Tensor& self, const Tensor& target, Reduction reduction) {
  require_broadcast("l1_loss", self, target);
  return reduced(abs(self - target), reduction);
}

Tensor huber_loss(const Tensor& self, const Tensor& target, Reduction reduction, double delta) {
  if (delta <= 0) fail("huber_loss", "delta must be positive, got ", delta);
  return reduced(ops::map(EAGRE_ELEMENTWISE(Huber), {self, target, delta}), reduction);
}

Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, Reduction reduction, double beta) {
  if (beta < 0) fail("smooth_l1_loss", "beta cannot be negative, got ", beta);
  require_broadcast("smooth_l1_loss", self, target);
  return beta == 0 ? l1_loss(self, target, reduction) : huber_loss(self, target, reduction, beta) / beta;
}

Tensor kl_div(const Tensor& self, const Tensor& target, Reduction reduction, bool log_target) {
  require_broadcast("kl_div", self, target);
  return reduced(log_target ? exp(target) * (target - self) : xlogy(target, target) - target * self,
                 reduction);
}

Tensor binary_cross_entropy(const Tensor& self, const Tensor& target, const Tensor& weight,
                            Reduction reduction) {
  require_same_shape("binary_cross_entropy", self, target);
  require_weight("binary_cross_entropy", self, weight);
  return reduced(weighted(ops::map(EAGRE_ELEMENTWISE(BinaryCrossEntropy), {self, target}), weight),
                 reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target, const Tensor& weight,
                                        const Tensor& pos_weight, Reduction reduction) {
  constexpr std::string_view kOp = "binary_cross_entropy_with_logits";
  require_same_shape(kOp, self, target);
  require_weight(kOp, self, weight);
  require_weight(kOp, self, pos_weight);
  Tensor losses = pos_weight.defined()
                      ? (1 - target) * self - ((pos_weight - 1) * target + 1) * log_sigmoid(self)
                      : ops::map(EAGRE_ELEMENTWISE(LogitCrossEntropy), {self, target});
  return reduced(weighted(std::move(losses), weight), reduction);
}

}  // namespace eagre
#endif
