// The loss functions of `eagre/ops/loss.hpp`, as modules that are called with an input and a target.
#pragma once

#include "eagre/nn/module.hpp"
#include "eagre/ops/loss.hpp"

namespace eagre::nn {

/// The options of the losses that have only a reduction.
struct LossOptions {
  Reduction reduction = Reduction::Mean;
};

/// `mse_loss`.
class MSELoss final : public Module<MSELoss> {
 public:
  explicit MSELoss(LossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return mse_loss(input, target, options_.reduction);
  }

 private:
  LossOptions options_;
};

/// `l1_loss`.
class L1Loss final : public Module<L1Loss> {
 public:
  explicit L1Loss(LossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return l1_loss(input, target, options_.reduction);
  }

 private:
  LossOptions options_;
};

/// The options of `SmoothL1Loss`.
struct SmoothL1LossOptions {
  Reduction reduction = Reduction::Mean;
  double beta = 1;
};

/// `smooth_l1_loss`.
class SmoothL1Loss final : public Module<SmoothL1Loss> {
 public:
  explicit SmoothL1Loss(SmoothL1LossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return smooth_l1_loss(input, target, options_.reduction, options_.beta);
  }

 private:
  SmoothL1LossOptions options_;
};

/// The options of `HuberLoss`.
struct HuberLossOptions {
  Reduction reduction = Reduction::Mean;
  double delta = 1;
};

/// `huber_loss`.
class HuberLoss final : public Module<HuberLoss> {
 public:
  explicit HuberLoss(HuberLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return huber_loss(input, target, options_.reduction, options_.delta);
  }

 private:
  HuberLossOptions options_;
};

/// The options of `KLDivLoss`.
struct KLDivLossOptions {
  Reduction reduction = Reduction::Mean;
  bool log_target = false;
};

/// `kl_div`.
class KLDivLoss final : public Module<KLDivLoss> {
 public:
  explicit KLDivLoss(KLDivLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return kl_div(input, target, options_.reduction, options_.log_target);
  }

 private:
  KLDivLossOptions options_;
};

/// The options of `CrossEntropyLoss`.
struct CrossEntropyLossOptions {
  Tensor weight;
  int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
  double label_smoothing = 0;
};

/// `cross_entropy_loss`.
class CrossEntropyLoss final : public Module<CrossEntropyLoss> {
 public:
  explicit CrossEntropyLoss(CrossEntropyLossOptions options = {}) : options_(std::move(options)) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return cross_entropy_loss(input, target, options_.weight, options_.reduction, options_.ignore_index,
                              options_.label_smoothing);
  }
  Members members() override { return {{"weight", options_.weight}}; }

 private:
  CrossEntropyLossOptions options_;
};

/// The options of `NLLLoss`.
struct NLLLossOptions {
  Tensor weight;
  int64_t ignore_index = -100;
  Reduction reduction = Reduction::Mean;
};

/// `nll_loss`.
class NLLLoss final : public Module<NLLLoss> {
 public:
  explicit NLLLoss(NLLLossOptions options = {}) : options_(std::move(options)) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return nll_loss(input, target, options_.weight, options_.reduction, options_.ignore_index);
  }
  Members members() override { return {{"weight", options_.weight}}; }

 private:
  NLLLossOptions options_;
};

/// The options of `BCELoss`.
struct BCELossOptions {
  Tensor weight;
  Reduction reduction = Reduction::Mean;
};

/// `binary_cross_entropy`.
class BCELoss final : public Module<BCELoss> {
 public:
  explicit BCELoss(BCELossOptions options = {}) : options_(std::move(options)) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return binary_cross_entropy(input, target, options_.weight, options_.reduction);
  }
  Members members() override { return {{"weight", options_.weight}}; }

 private:
  BCELossOptions options_;
};

/// The options of `BCEWithLogitsLoss`.
struct BCEWithLogitsLossOptions {
  Tensor weight;
  Reduction reduction = Reduction::Mean;
  Tensor pos_weight;
};

/// `binary_cross_entropy_with_logits`.
class BCEWithLogitsLoss final : public Module<BCEWithLogitsLoss> {
 public:
  explicit BCEWithLogitsLoss(BCEWithLogitsLossOptions options = {}) : options_(std::move(options)) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return binary_cross_entropy_with_logits(input, target, options_.weight, options_.pos_weight,
                                            options_.reduction);
  }
  Members members() override { return {{"weight", options_.weight}, {"pos_weight", options_.pos_weight}}; }

 private:
  BCEWithLogitsLossOptions options_;
};

/// The options of `PoissonNLLLoss`.
struct PoissonNLLLossOptions {
  bool log_input = true;
  bool full = false;
  double eps = 1e-8;
  Reduction reduction = Reduction::Mean;
};

/// `poisson_nll_loss`.
class PoissonNLLLoss final : public Module<PoissonNLLLoss> {
 public:
  explicit PoissonNLLLoss(PoissonNLLLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return poisson_nll_loss(input, target, options_.log_input, options_.full, options_.eps,
                            options_.reduction);
  }

 private:
  PoissonNLLLossOptions options_;
};

/// The options of `GaussianNLLLoss`.
struct GaussianNLLLossOptions {
  bool full = false;
  double eps = 1e-6;
  Reduction reduction = Reduction::Mean;
};

/// `gaussian_nll_loss`.
class GaussianNLLLoss final : public Module<GaussianNLLLoss> {
 public:
  explicit GaussianNLLLoss(GaussianNLLLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target, const Tensor& var) const {
    return gaussian_nll_loss(input, target, var, options_.full, options_.eps, options_.reduction);
  }

 private:
  GaussianNLLLossOptions options_;
};

/// The options of `CTCLoss`.
struct CTCLossOptions {
  int64_t blank = 0;
  Reduction reduction = Reduction::Mean;
  bool zero_infinity = false;
};

/// `ctc_loss`.
class CTCLoss final : public Module<CTCLoss> {
 public:
  explicit CTCLoss(CTCLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                 const Tensor& target_lengths) const {
    return ctc_loss(log_probs, targets, input_lengths, target_lengths, options_.blank, options_.reduction,
                    options_.zero_infinity);
  }

 private:
  CTCLossOptions options_;
};

}  // namespace eagre::nn
