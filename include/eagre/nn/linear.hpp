// Layers that are one table of weights.
#pragma once

#include "eagre/nn/module.hpp"

namespace eagre::nn {

/// The options of `Linear`.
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

/// The options of `Embedding`.
struct EmbeddingOptions {
  std::optional<int64_t> padding_idx;  ///< A row that starts as zeros and gets no gradient.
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
  int64_t padding_row_ = -1;
};

}  // namespace eagre::nn
