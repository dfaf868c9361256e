// The losses that ask for a margin between scores or between distances, and those distances, as modules.
#pragma once

#include "eagre/nn/loss.hpp"
#include "eagre/ops/normalization.hpp"

namespace eagre::nn {

/// The options of `MarginRankingLoss`.
struct MarginRankingLossOptions {
  double margin = 0;
  Reduction reduction = Reduction::Mean;
};

/// `margin_ranking_loss`.
class MarginRankingLoss final : public Module<MarginRankingLoss> {
 public:
  explicit MarginRankingLoss(MarginRankingLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input1, const Tensor& input2, const Tensor& target) const {
    return margin_ranking_loss(input1, input2, target, options_.margin, options_.reduction);
  }

 private:
  MarginRankingLossOptions options_;
};

/// The options of `HingeEmbeddingLoss`.
struct HingeEmbeddingLossOptions {
  double margin = 1;
  Reduction reduction = Reduction::Mean;
};

/// `hinge_embedding_loss`.
class HingeEmbeddingLoss final : public Module<HingeEmbeddingLoss> {
 public:
  explicit HingeEmbeddingLoss(HingeEmbeddingLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return hinge_embedding_loss(input, target, options_.margin, options_.reduction);
  }

 private:
  HingeEmbeddingLossOptions options_;
};

/// `soft_margin_loss`.
class SoftMarginLoss final : public Module<SoftMarginLoss> {
 public:
  explicit SoftMarginLoss(LossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return soft_margin_loss(input, target, options_.reduction);
  }

 private:
  LossOptions options_;
};

/// The options of `MultiMarginLoss`.
struct MultiMarginLossOptions {
  int64_t p = 1;
  double margin = 1;
  Tensor weight;
  Reduction reduction = Reduction::Mean;
};

/// `multi_margin_loss`.
class MultiMarginLoss final : public Module<MultiMarginLoss> {
 public:
  explicit MultiMarginLoss(MultiMarginLossOptions options = {}) : options_(std::move(options)) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return multi_margin_loss(input, target, options_.p, options_.margin, options_.weight, options_.reduction);
  }
  Members members() override { return {{"weight", options_.weight}}; }

 private:
  MultiMarginLossOptions options_;
};

/// `multilabel_margin_loss`.
class MultiLabelMarginLoss final : public Module<MultiLabelMarginLoss> {
 public:
  explicit MultiLabelMarginLoss(LossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return multilabel_margin_loss(input, target, options_.reduction);
  }

 private:
  LossOptions options_;
};

/// The options of `MultiLabelSoftMarginLoss`.
struct MultiLabelSoftMarginLossOptions {
  Tensor weight;
  Reduction reduction = Reduction::Mean;
};

/// `multilabel_soft_margin_loss`.
class MultiLabelSoftMarginLoss final : public Module<MultiLabelSoftMarginLoss> {
 public:
  explicit MultiLabelSoftMarginLoss(MultiLabelSoftMarginLossOptions options = {})
      : options_(std::move(options)) {}
  Tensor forward(const Tensor& input, const Tensor& target) const {
    return multilabel_soft_margin_loss(input, target, options_.weight, options_.reduction);
  }
  Members members() override { return {{"weight", options_.weight}}; }

 private:
  MultiLabelSoftMarginLossOptions options_;
};

/// The options of `CosineEmbeddingLoss`.
struct CosineEmbeddingLossOptions {
  double margin = 0;
  Reduction reduction = Reduction::Mean;
};

/// `cosine_embedding_loss`.
class CosineEmbeddingLoss final : public Module<CosineEmbeddingLoss> {
 public:
  explicit CosineEmbeddingLoss(CosineEmbeddingLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& input1, const Tensor& input2, const Tensor& target) const {
    return cosine_embedding_loss(input1, input2, target, options_.margin, options_.reduction);
  }

 private:
  CosineEmbeddingLossOptions options_;
};

/// The options of `TripletMarginLoss`.
struct TripletMarginLossOptions {
  double margin = 1;
  double p = 2;
  double eps = 1e-6;
  bool swap = false;
  Reduction reduction = Reduction::Mean;
};

/// `triplet_margin_loss`.
class TripletMarginLoss final : public Module<TripletMarginLoss> {
 public:
  explicit TripletMarginLoss(TripletMarginLossOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& anchor, const Tensor& positive, const Tensor& negative) const {
    return triplet_margin_loss(anchor, positive, negative, options_.margin, options_.p, options_.eps,
                               options_.swap, options_.reduction);
  }

 private:
  TripletMarginLossOptions options_;
};

/// The options of `TripletMarginWithDistanceLoss`.
struct TripletMarginWithDistanceLossOptions {
  DistanceFunction distance_function;
  double margin = 1;
  bool swap = false;
  Reduction reduction = Reduction::Mean;
};

/// `triplet_margin_with_distance_loss`.
class TripletMarginWithDistanceLoss final : public Module<TripletMarginWithDistanceLoss> {
 public:
  explicit TripletMarginWithDistanceLoss(TripletMarginWithDistanceLossOptions options = {})
      : options_(std::move(options)) {}
  Tensor forward(const Tensor& anchor, const Tensor& positive, const Tensor& negative) const {
    return triplet_margin_with_distance_loss(anchor, positive, negative, options_.distance_function,
                                             options_.margin, options_.swap, options_.reduction);
  }

 private:
  TripletMarginWithDistanceLossOptions options_;
};

/// The options of `CosineSimilarity`.
struct CosineSimilarityOptions {
  int64_t dim = 1;
  double eps = 1e-8;
};

/// `cosine_similarity`.
class CosineSimilarity final : public Module<CosineSimilarity> {
 public:
  explicit CosineSimilarity(CosineSimilarityOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& x1, const Tensor& x2) const {
    return cosine_similarity(x1, x2, options_.dim, options_.eps);
  }

 private:
  CosineSimilarityOptions options_;
};

/// The options of `PairwiseDistance`.
struct PairwiseDistanceOptions {
  double p = 2;
  double eps = 1e-6;
  bool keepdim = false;
};

/// `pairwise_distance`.
class PairwiseDistance final : public Module<PairwiseDistance> {
 public:
  explicit PairwiseDistance(PairwiseDistanceOptions options = {}) : options_(options) {}
  Tensor forward(const Tensor& x1, const Tensor& x2) const {
    return pairwise_distance(x1, x2, options_.p, options_.eps, options_.keepdim);
  }

 private:
  PairwiseDistanceOptions options_;
};

}  // namespace eagre::nn
