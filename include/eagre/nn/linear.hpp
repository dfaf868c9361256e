// Layers that are one table of weights.
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// The options of `Linear` and `Bilinear`.
struct LinearOptions {
  bool bias = true;
};

/// `input @ weight.T + bias`.
class Linear final : public Module<Linear> {
 public:
  Linear(int64_t in_features, int64_t out_features, LinearOptions options = {});

  Tensor forward(const Tensor& input) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string extra_repr() const override;

  Parameter weight, bias;
};

/// `bilinear`.
class Bilinear final : public Module<Bilinear> {
 public:
  Bilinear(int64_t in1_features, int64_t in2_features, int64_t out_features, LinearOptions options = {});

  Tensor forward(const Tensor& input1, const Tensor& input2) const;
  Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  std::string extra_repr() const override;

  Parameter weight, bias;
};

/// The options of `Embedding`.
struct EmbeddingOptions {
  std::optional<int64_t> padding_idx;  ///< A row that starts as zeros and gets no gradient.
  std::optional<double> max_norm;  ///< A longer row is shortened, in `weight` itself, when it is looked up.
  double norm_type = 2;
};

/// Looks up one row of `weight` for each index.
class Embedding final : public Module<Embedding> {
 public:
  Embedding(int64_t num_embeddings, int64_t embedding_dim, EmbeddingOptions options = {});

  Tensor forward(const Tensor& indices) const;
  Members members() override { return {{"weight", weight}}; }
  std::string extra_repr() const override;

  Parameter weight;

 private:
  EmbeddingOptions options_;
};

/// The options of `EmbeddingBag`, as in `Embedding` and `embedding_bag`.
struct EmbeddingBagOptions {
  std::optional<double> max_norm;
  double norm_type = 2;
  std::string mode = "mean";  ///< Or "sum" or "max".
  bool include_last_offset = false;
  std::optional<int64_t> padding_idx;
};

/// `embedding_bag`.
class EmbeddingBag final : public Module<EmbeddingBag> {
 public:
  EmbeddingBag(int64_t num_embeddings, int64_t embedding_dim, EmbeddingBagOptions options = {});

  Tensor operator()(LocatedTensor indices, const Tensor& offsets = {},
                    const Tensor& per_sample_weights = {}) const;
  Tensor forward(const Tensor& indices, const Tensor& offsets = {},
                 const Tensor& per_sample_weights = {}) const;
  Members members() override { return {{"weight", weight}}; }
  std::string extra_repr() const override;

  Parameter weight;

 private:
  EmbeddingBagOptions options_;
};

}  // namespace eagre::nn
