// Every loss, with options other than its defaults.
#include "toolkit/torch/program.hpp"

namespace programs::losses {

void main(Run& run) {
  const Tensor x = (wave({4, 3}) * 2).requires_grad_(), y = wave({4, 3}, 1), z = wave({4, 3}, 2);
  const Tensor classes = labels({4}, 3), shares = y.sigmoid(), signs = y.sign(), weight = wave({3}) + 2;
  const auto check = [&](const std::string& name, const Tensor& loss) { run.differentiate(name, loss, {x}); };

  check("MSELoss", nn::MSELoss(nn::MSELossOptions().reduction(torch::kSum))(x, y));
  check("L1Loss", nn::L1Loss(torch::kNone)(x, y));
  check("SmoothL1Loss", nn::SmoothL1Loss(nn::SmoothL1LossOptions().beta(0.5))(x, y));
  check("HuberLoss", nn::HuberLoss(nn::HuberLossOptions().delta(0.5))(x, y));
  check("KLDivLoss",
        nn::KLDivLoss(nn::KLDivLossOptions().reduction(torch::kBatchMean).log_target(true))(x, y));
  nn::CrossEntropyLoss entropy(
      nn::CrossEntropyLossOptions().weight(weight.clone()).ignore_index(1).label_smoothing(0.1));
  check("CrossEntropyLoss", entropy(x, classes));
  entropy->to(torch::kDouble);
  run.show("converted", entropy(x.to(torch::kDouble), classes));
  run.say(entropy->named_buffers().keys());
  check("NLLLoss", nn::NLLLoss(nn::NLLLossOptions().weight(weight).ignore_index(2))(x, classes));
  check("BCELoss", nn::BCELoss(nn::BCELossOptions().weight(weight))(x.sigmoid(), shares));
  check("BCEWithLogitsLoss",
        nn::BCEWithLogitsLoss(nn::BCEWithLogitsLossOptions().pos_weight(weight))(x, shares));
  check("PoissonNLLLoss", nn::PoissonNLLLoss(nn::PoissonNLLLossOptions().full(true))(x, shares * 4));
  check("SoftMarginLoss", nn::SoftMarginLoss()(x, signs));
  check("HingeEmbeddingLoss", nn::HingeEmbeddingLoss(nn::HingeEmbeddingLossOptions().margin(0.5))(x, signs));
  check("MarginRankingLoss", nn::MarginRankingLoss(nn::MarginRankingLossOptions().margin(0.5))(x, z, signs));
  check("CosineEmbeddingLoss", nn::CosineEmbeddingLoss()(x, z, signs.select(1, 0)));
  check("MultiMarginLoss", nn::MultiMarginLoss(nn::MultiMarginLossOptions().p(2).weight(weight))(x, classes));
  check("MultiLabelMarginLoss", nn::MultiLabelMarginLoss()(x, labels({4, 3}, 4) - 1));
  check("MultiLabelSoftMarginLoss", nn::MultiLabelSoftMarginLoss()(x, shares.round()));
  check("TripletMarginLoss", nn::TripletMarginLoss(nn::TripletMarginLossOptions().p(1).swap(true))(x, y, z));
  const auto distance = [](const Tensor& a, const Tensor& b) { return (a - b).square().sum(1); };
  check("with a distance",
        nn::TripletMarginWithDistanceLoss(
            nn::TripletMarginWithDistanceLossOptions().distance_function(distance))(x, y, z));
  check("CTCLoss",
        nn::CTCLoss(nn::CTCLossOptions().blank(2))(x.log_softmax(1).unsqueeze(1), torch::tensor({{0, 1}}),
                                                   torch::tensor({4}), torch::tensor({2})));

  check("mse_loss", F::mse_loss(x, y, torch::kSum) + torch::mse_loss(x, y, at::Reduction::Sum));
  check("cross_entropy", F::cross_entropy(x, classes, F::CrossEntropyFuncOptions().reduction(torch::kNone)));
  check("nll_loss", F::nll_loss(x, classes) + torch::nll_loss(x, classes, {}, torch::Reduction::Sum));
  check("binary_cross_entropy",
        F::binary_cross_entropy(x.sigmoid(), shares,
                                F::BinaryCrossEntropyFuncOptions().reduction(torch::kSum)));
  run.show("one_hot", F::one_hot(classes, 4));
}

const Register registered{"losses", main};

}  // namespace programs::losses
