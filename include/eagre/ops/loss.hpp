// Loss functions.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// How a loss combines the losses of its elements.
enum class Reduction : uint8_t { None, Mean, Sum };

/// Cross-entropy of logits `[batch, classes, ...]` against class indices or class probabilities.
Tensor cross_entropy_loss(const Tensor& self, const Tensor& target, const Tensor& weight = {},
                          Reduction reduction = Reduction::Mean, int64_t ignore_index = -100,
                          double label_smoothing = 0);
inline Tensor cross_entropy(const Tensor& self, const Tensor& target, const Tensor& weight = {},
                            Reduction reduction = Reduction::Mean, int64_t ignore_index = -100,
                            double label_smoothing = 0) {
  return cross_entropy_loss(self, target, weight, reduction, ignore_index, label_smoothing);
}

/// The negated log-probabilities of the target classes, for inputs of any rank.
Tensor nll_loss(const Tensor& self, const Tensor& target, const Tensor& weight = {},
                Reduction reduction = Reduction::Mean, int64_t ignore_index = -100);
inline Tensor nll_loss_nd(const Tensor& self, const Tensor& target, const Tensor& weight = {},
                          Reduction reduction = Reduction::Mean, int64_t ignore_index = -100) {
  return nll_loss(self, target, weight, reduction, ignore_index);
}

/// Cross-entropy of two classes, from probabilities or from logits.
Tensor binary_cross_entropy(const Tensor& self, const Tensor& target, const Tensor& weight = {},
                            Reduction reduction = Reduction::Mean);
Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target, const Tensor& weight = {},
                                        const Tensor& pos_weight = {}, Reduction reduction = Reduction::Mean);

/// Squared and absolute errors, and blends that are squared below `beta` or `delta`. Here and in `kl_div`,
/// one operand may be broadcast to the other. Shapes that would both grow, as `[n, 1]` and `[n]`, are
/// refused.
Tensor mse_loss(const Tensor& self, const Tensor& target, Reduction reduction = Reduction::Mean);
Tensor l1_loss(const Tensor& self, const Tensor& target, Reduction reduction = Reduction::Mean);
Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, Reduction reduction = Reduction::Mean,
                      double beta = 1);
Tensor huber_loss(const Tensor& self, const Tensor& target, Reduction reduction = Reduction::Mean,
                  double delta = 1);

/// `target * (log(target) - self)`, for log-probabilities `self`. The mean divides by the element count.
Tensor kl_div(const Tensor& self, const Tensor& target, Reduction reduction = Reduction::Mean,
              bool log_target = false);

}  // namespace eagre
