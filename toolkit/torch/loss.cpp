#include "eagre_torch/nn/loss.hpp"

namespace torch::nn::functional {
namespace {

eagre::Reduction reduction_of(const auto& options) {
  const Choice given = options.reduction();
  if (given == kMean) return Reduction::Mean;
  if (given == kSum) return Reduction::Sum;
  if (given != kNone) detail::fail("loss", "expected the reduction kMean, kSum or kNone, got ", given);
  return Reduction::None;
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return eagre::mse_loss(input, target, reduction_of(options));
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return eagre::l1_loss(input, target, reduction_of(options));
}

Tensor soft_margin_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return eagre::soft_margin_loss(input, target, reduction_of(options));
}

Tensor multilabel_margin_loss(const Tensor& input, const Tensor& target, const LossOptions& options) {
  return eagre::multilabel_margin_loss(input, target, reduction_of(options));
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const SmoothL1LossOptions& options) {
  return eagre::smooth_l1_loss(input, target, reduction_of(options), options.beta().value_or(1));
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options) {
  return eagre::huber_loss(input, target, reduction_of(options), options.delta());
}

Tensor kl_div(const Tensor& input, const Tensor& target, const KLDivLossOptions& options) {
  if (options.reduction() == kBatchMean)
    return eagre::kl_div(input, target, Reduction::Sum, options.log_target()) /
           (input.dim() == 0 ? 1 : input.size(0));
  return eagre::kl_div(input, target, reduction_of(options), options.log_target());
}

Tensor cross_entropy(const Tensor& input, const Tensor& target, const CrossEntropyLossOptions& options) {
  return eagre::cross_entropy(input, target, options.weight(), reduction_of(options), options.ignore_index(),
                              options.label_smoothing());
}

Tensor nll_loss(const Tensor& input, const Tensor& target, const NLLLossOptions& options) {
  return eagre::nll_loss(input, target, options.weight(), reduction_of(options), options.ignore_index());
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const BCELossOptions& options) {
  return eagre::binary_cross_entropy(input, target, options.weight(), reduction_of(options));
}

Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target, const BCELossOptions& options) {
  return eagre::multilabel_soft_margin_loss(input, target, options.weight(), reduction_of(options));
}

Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target,
                                        const BCEWithLogitsLossOptions& options) {
  return eagre::binary_cross_entropy_with_logits(input, target, options.weight(), options.pos_weight(),
                                                 reduction_of(options));
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, const PoissonNLLLossOptions& options) {
  return eagre::poisson_nll_loss(input, target, options.log_input(), options.full(), options.eps(),
                                 reduction_of(options));
}

Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target,
                            const HingeEmbeddingLossOptions& options) {
  return eagre::hinge_embedding_loss(input, target, options.margin(), reduction_of(options));
}

Tensor multi_margin_loss(const Tensor& input, const Tensor& target, const MultiMarginLossOptions& options) {
  return eagre::multi_margin_loss(input, target, options.p(), options.margin(), options.weight(),
                                  reduction_of(options));
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           const MarginRankingLossOptions& options) {
  return eagre::margin_ranking_loss(input1, input2, target, options.margin(), reduction_of(options));
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             const CosineEmbeddingLossOptions& options) {
  return eagre::cosine_embedding_loss(input1, input2, target, options.margin(), reduction_of(options));
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginLossOptions& options) {
  return eagre::triplet_margin_loss(anchor, positive, negative, options.margin(), options.p(), options.eps(),
                                    options.swap(), reduction_of(options));
}

Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                                         const TripletMarginWithDistanceLossOptions& options) {
  return eagre::triplet_margin_with_distance_loss(anchor, positive, negative,
                                                  options.distance_function().value_or(nullptr),
                                                  options.margin(), options.swap(), reduction_of(options));
}

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CTCLossOptions& options) {
  return eagre::ctc_loss(log_probs, targets, input_lengths, target_lengths, options.blank(),
                         reduction_of(options), options.zero_infinity());
}

}  // namespace torch::nn::functional
