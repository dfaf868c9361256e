#include "eagre/nn/linear.hpp"

#include "eagre/ops/indexing.hpp"
#include "eagre/ops/product.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {

Linear::Linear(int64_t in_features, int64_t out_features, LinearOptions options) {
  at_least(0, "Linear", "in_features", in_features);
  at_least(0, "Linear", "out_features", out_features);
  weight = default_parameter({out_features, in_features}, in_features);
  if (options.bias) bias = default_parameter(out_features, in_features);
}

Tensor Linear::forward(const Tensor& input) const { return linear(input, weight, bias); }

std::string Linear::extra_repr() const {
  return core::text("in_features=", weight.size(1), ", out_features=", weight.size(0),
                    bias.defined() ? "" : ", bias=false");
}

Embedding::Embedding(int64_t num_embeddings, int64_t embedding_dim, EmbeddingOptions options) {
  at_least(0, "Embedding", "num_embeddings", num_embeddings);
  at_least(0, "Embedding", "embedding_dim", embedding_dim);
  const Tensor table = init::normal_(empty({num_embeddings, embedding_dim}));
  if (const std::optional<int64_t> row = options.padding_idx) {
    if (*row < -num_embeddings || *row >= num_embeddings)
      fail("Embedding", "padding_idx ", *row, " is not one of the ", num_embeddings, " rows");
    padding_row_ = *row < 0 ? *row + num_embeddings : *row;
    table[padding_row_].zero_();
  }
  weight = Parameter(table);
}

Tensor Embedding::forward(const Tensor& indices) const { return embedding(weight, indices, padding_row_); }

std::string Embedding::extra_repr() const {
  return core::text(weight.size(0), ", ", weight.size(1),
                    padding_row_ < 0 ? "" : core::text(", padding_idx=", padding_row_));
}

}  // namespace eagre::nn
