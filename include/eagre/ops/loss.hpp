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

/// Negated log-likelihoods, with their constant terms if `full`. The input is the rate, or its logarithm, of
/// a Poisson distribution; or the mean of a normal one, whose `var` may lack the last dim and counts as at
/// least `eps`.
Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input = true, bool full = false,
                        double eps = 1e-8, Reduction reduction = Reduction::Mean);
Tensor gaussian_nll_loss(const Tensor& input, const Tensor& target, const Tensor& var, bool full = false,
                         double eps = 1e-6, Reduction reduction = Reduction::Mean);

/// For targets of 1 and -1: `max(0, margin - target * (input1 - input2))`; `self` or `max(0, margin - self)`;
/// and `log(1 + exp(-target * self))`.
Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           double margin = 0, Reduction reduction = Reduction::Mean);
Tensor hinge_embedding_loss(const Tensor& self, const Tensor& target, double margin = 1,
                            Reduction reduction = Reduction::Mean);
Tensor soft_margin_loss(const Tensor& self, const Tensor& target, Reduction reduction = Reduction::Mean);

/// Hinge losses of scores `[batch, classes]`, by which the right classes should lead the others. The target
/// is one class, with a power `p` of 1 or 2; or a row of classes that ends at the first -1.
Tensor multi_margin_loss(const Tensor& self, const Tensor& target, Scalar p = 1, Scalar margin = 1,
                         const Tensor& weight = {}, Reduction reduction = Reduction::Mean);
Tensor multilabel_margin_loss(const Tensor& self, const Tensor& target,
                              Reduction reduction = Reduction::Mean);
/// The mean of `binary_cross_entropy_with_logits` over the classes in the last dim.
Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target, const Tensor& weight = {},
                                   Reduction reduction = Reduction::Mean);

/// Of each pair of rows, `1 - cosine` where the target is 1 and `max(0, cosine - margin)` where it is -1.
Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             double margin = 0, Reduction reduction = Reduction::Mean);

/// By how much `negative` fails to be `margin` farther from `anchor` than `positive` is, by
/// `pairwise_distance` or another function. With `swap`, its distance from `positive` counts if that is less.
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin = 1, double p = 2, double eps = 1e-6, bool swap = false,
                           Reduction reduction = Reduction::Mean);
using DistanceFunction = std::function<Tensor(const Tensor&, const Tensor&)>;
Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                                         const DistanceFunction& distance_function = {}, double margin = 1,
                                         bool swap = false, Reduction reduction = Reduction::Mean);

/// Connectionist temporal classification (Graves et al., 2006) of `log_probs` `[time, batch, classes]`, whose
/// batch dim is optional. `targets` are padded rows, or lie end to end. The mean divides each loss by its
/// target's length first. A target that no path spells costs infinity, or zero, and gives no gradient.
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, int64_t blank = 0, Reduction reduction = Reduction::Mean,
                bool zero_infinity = false);
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, IntArrayRef input_lengths,
                IntArrayRef target_lengths, int64_t blank = 0, Reduction reduction = Reduction::Mean,
                bool zero_infinity = false);

}  // namespace eagre
