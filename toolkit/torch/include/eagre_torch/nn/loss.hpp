// Losses: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

/// The option that every loss has: `kMean`, `kSum` or `kNone`.
#define EAGRE_TORCH_REDUCTION \
 public:                      \
  using reduction_t = Choice; \
  TORCH_ARG(Choice, reduction) = kMean

namespace torch::nn {

struct LossOptions {
  LossOptions(Choice reduction = kMean) : reduction_(reduction) {}
  EAGRE_TORCH_REDUCTION;
};
using MSELossOptions = LossOptions;
using L1LossOptions = LossOptions;
using SoftMarginLossOptions = LossOptions;
using MultiLabelMarginLossOptions = LossOptions;

struct SmoothL1LossOptions {
  SmoothL1LossOptions(Choice reduction = kMean) : reduction_(reduction) {}
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(optional<double>, beta);
};

struct HuberLossOptions {
  HuberLossOptions(Choice reduction = kMean) : reduction_(reduction) {}
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(double, delta) = 1;
};

/// The reduction may also be `kBatchMean`.
struct KLDivLossOptions {
  KLDivLossOptions(Choice reduction = kMean) : reduction_(reduction) {}
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(bool, log_target) = false;
};

struct CrossEntropyLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(int64_t, ignore_index) = -100;
  TORCH_ARG(double, label_smoothing) = 0;
};

struct NLLLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(int64_t, ignore_index) = -100;
};

struct BCELossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(Tensor, weight);
};
using MultiLabelSoftMarginLossOptions = BCELossOptions;

struct BCEWithLogitsLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(Tensor, weight);
  TORCH_ARG(Tensor, pos_weight);
};

struct PoissonNLLLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(bool, log_input) = true;
  TORCH_ARG(bool, full) = false;
  TORCH_ARG(double, eps) = 1e-8;
};

template <int DefaultMargin>
struct MarginLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(double, margin) = DefaultMargin;
};
using MarginRankingLossOptions = MarginLossOptions<0>;
using CosineEmbeddingLossOptions = MarginLossOptions<0>;
using HingeEmbeddingLossOptions = MarginLossOptions<1>;

struct MultiMarginLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(int64_t, p) = 1;
  TORCH_ARG(double, margin) = 1;
  TORCH_ARG(Tensor, weight);
};

struct TripletMarginLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(double, margin) = 1;
  TORCH_ARG(double, p) = 2;
  TORCH_ARG(double, eps) = 1e-6;
  TORCH_ARG(bool, swap) = false;
};

struct TripletMarginWithDistanceLossOptions {
  using distance_function_t = eagre::DistanceFunction;

  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(optional<distance_function_t>, distance_function);
  TORCH_ARG(double, margin) = 1;
  TORCH_ARG(bool, swap) = false;
};

struct CTCLossOptions {
  EAGRE_TORCH_REDUCTION;
  TORCH_ARG(int64_t, blank) = 0;
  TORCH_ARG(bool, zero_infinity) = false;
};

namespace functional {

using MSELossFuncOptions = LossOptions;
using L1LossFuncOptions = LossOptions;
using SoftMarginLossFuncOptions = LossOptions;
using MultilabelMarginLossFuncOptions = LossOptions;
using SmoothL1LossFuncOptions = SmoothL1LossOptions;
using HuberLossFuncOptions = HuberLossOptions;
using KLDivFuncOptions = KLDivLossOptions;
using CrossEntropyFuncOptions = CrossEntropyLossOptions;
using NLLLossFuncOptions = NLLLossOptions;
using BinaryCrossEntropyFuncOptions = BCELossOptions;
using MultilabelSoftMarginLossFuncOptions = BCELossOptions;
using BinaryCrossEntropyWithLogitsFuncOptions = BCEWithLogitsLossOptions;
using PoissonNLLLossFuncOptions = PoissonNLLLossOptions;
using MarginRankingLossFuncOptions = MarginRankingLossOptions;
using CosineEmbeddingLossFuncOptions = CosineEmbeddingLossOptions;
using HingeEmbeddingLossFuncOptions = HingeEmbeddingLossOptions;
using MultiMarginLossFuncOptions = MultiMarginLossOptions;
using TripletMarginLossFuncOptions = TripletMarginLossOptions;
using TripletMarginWithDistanceLossFuncOptions = TripletMarginWithDistanceLossOptions;
using CTCLossFuncOptions = CTCLossOptions;

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
Tensor soft_margin_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
Tensor multilabel_margin_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const SmoothL1LossOptions& options = {});
Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options = {});
Tensor kl_div(const Tensor& input, const Tensor& target, const KLDivLossOptions& options = {});
Tensor cross_entropy(const Tensor& input, const Tensor& target, const CrossEntropyLossOptions& options = {});
Tensor nll_loss(const Tensor& input, const Tensor& target, const NLLLossOptions& options = {});
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const BCELossOptions& options = {});
Tensor multilabel_soft_margin_loss(const Tensor& input, const Tensor& target,
                                   const BCELossOptions& options = {});
Tensor binary_cross_entropy_with_logits(const Tensor& input, const Tensor& target,
                                        const BCEWithLogitsLossOptions& options = {});
Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, const PoissonNLLLossOptions& options = {});
Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target,
                            const HingeEmbeddingLossOptions& options = {});
Tensor multi_margin_loss(const Tensor& input, const Tensor& target,
                         const MultiMarginLossOptions& options = {});
Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           const MarginRankingLossOptions& options = {});
Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             const CosineEmbeddingLossOptions& options = {});
Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginLossOptions& options = {});
Tensor triplet_margin_with_distance_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                                         const TripletMarginWithDistanceLossOptions& options = {});
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CTCLossOptions& options = {});

}  // namespace functional

namespace detail {

/// A loss, whose weights are buffers so that they are saved and converted.
template <auto Function, class Options, class... MoreInputs>
struct Loss : Applying<Options, Function, Tensor, Tensor, MoreInputs...> {
  using Applying<Options, Function, Tensor, Tensor, MoreInputs...>::Applying;

  void reset() override {
    Options& given = this->options;
    if constexpr (requires { given.weight(); }) this->register_buffer("weight", given.weight());
    if constexpr (requires { given.pos_weight(); }) this->register_buffer("pos_weight", given.pos_weight());
  }
};

}  // namespace detail

EAGRE_TORCH_LAYER(MSELoss, detail::Loss<functional::mse_loss, LossOptions>);
EAGRE_TORCH_LAYER(L1Loss, detail::Loss<functional::l1_loss, LossOptions>);
EAGRE_TORCH_LAYER(SoftMarginLoss, detail::Loss<functional::soft_margin_loss, LossOptions>);
EAGRE_TORCH_LAYER(MultiLabelMarginLoss, detail::Loss<functional::multilabel_margin_loss, LossOptions>);
EAGRE_TORCH_LAYER(SmoothL1Loss, detail::Loss<functional::smooth_l1_loss, SmoothL1LossOptions>);
EAGRE_TORCH_LAYER(HuberLoss, detail::Loss<functional::huber_loss, HuberLossOptions>);
EAGRE_TORCH_LAYER(KLDivLoss, detail::Loss<functional::kl_div, KLDivLossOptions>);
EAGRE_TORCH_LAYER(CrossEntropyLoss, detail::Loss<functional::cross_entropy, CrossEntropyLossOptions>);
EAGRE_TORCH_LAYER(NLLLoss, detail::Loss<functional::nll_loss, NLLLossOptions>);
EAGRE_TORCH_LAYER(BCELoss, detail::Loss<functional::binary_cross_entropy, BCELossOptions>);
EAGRE_TORCH_LAYER(MultiLabelSoftMarginLoss,
                  detail::Loss<functional::multilabel_soft_margin_loss, BCELossOptions>);
EAGRE_TORCH_LAYER(BCEWithLogitsLoss,
                  detail::Loss<functional::binary_cross_entropy_with_logits, BCEWithLogitsLossOptions>);
EAGRE_TORCH_LAYER(PoissonNLLLoss, detail::Loss<functional::poisson_nll_loss, PoissonNLLLossOptions>);
EAGRE_TORCH_LAYER(HingeEmbeddingLoss,
                  detail::Loss<functional::hinge_embedding_loss, HingeEmbeddingLossOptions>);
EAGRE_TORCH_LAYER(MultiMarginLoss, detail::Loss<functional::multi_margin_loss, MultiMarginLossOptions>);
EAGRE_TORCH_LAYER(MarginRankingLoss,
                  detail::Loss<functional::margin_ranking_loss, MarginRankingLossOptions, Tensor>);
EAGRE_TORCH_LAYER(CosineEmbeddingLoss,
                  detail::Loss<functional::cosine_embedding_loss, CosineEmbeddingLossOptions, Tensor>);
EAGRE_TORCH_LAYER(TripletMarginLoss,
                  detail::Loss<functional::triplet_margin_loss, TripletMarginLossOptions, Tensor>);
EAGRE_TORCH_LAYER(TripletMarginWithDistanceLoss, detail::Loss<functional::triplet_margin_with_distance_loss,
                                                              TripletMarginWithDistanceLossOptions, Tensor>);
EAGRE_TORCH_LAYER(CTCLoss, detail::Loss<functional::ctc_loss, CTCLossOptions, Tensor, Tensor>);

}  // namespace torch::nn
