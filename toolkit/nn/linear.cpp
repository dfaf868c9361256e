#include "eagre/nn/linear.hpp"

#include "eagre/ops/indexing.hpp"
#include "eagre/ops/product.hpp"
#include "eagre/ops/table.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {
namespace {

// Also counts `padding_idx` from the front.
Parameter embedding_table(std::string_view layer, int64_t rows, int64_t width,
                          std::optional<int64_t>& padding_idx) {
  at_least(0, layer, "num_embeddings", rows);
  at_least(0, layer, "embedding_dim", width);
  const Tensor table = init::normal_(empty({rows, width}));
  if (padding_idx) {
    if (*padding_idx < -rows || *padding_idx >= rows)
      fail(layer, "padding_idx ", *padding_idx, " is not one of the ", rows, " rows");
    if (*padding_idx < 0) *padding_idx += rows;
    table[*padding_idx].zero_();
  }
  return Parameter(table);
}

template <class Options>
std::string describe_table(const Tensor& table, const Options& options) {
  return core::text(table.size(0), ", ", table.size(1),
                    options.padding_idx ? core::text(", padding_idx=", *options.padding_idx) : "",
                    options.max_norm ? core::text(", max_norm=", *options.max_norm) : "");
}

}  // namespace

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

Bilinear::Bilinear(int64_t in1_features, int64_t in2_features, int64_t out_features, LinearOptions options) {
  at_least(1, "Bilinear", "in1_features", in1_features);
  at_least(0, "Bilinear", "in2_features", in2_features);
  at_least(0, "Bilinear", "out_features", out_features);
  weight = default_parameter({out_features, in1_features, in2_features}, in1_features);
  if (options.bias) bias = default_parameter(out_features, in1_features);
}

Tensor Bilinear::forward(const Tensor& input1, const Tensor& input2) const {
  return bilinear(input1, input2, weight, bias);
}

std::string Bilinear::extra_repr() const {
  return core::text("in1_features=", weight.size(1), ", in2_features=", weight.size(2),
                    ", out_features=", weight.size(0), bias.defined() ? "" : ", bias=false");
}

Embedding::Embedding(int64_t num_embeddings, int64_t embedding_dim, EmbeddingOptions options)
    : options_(options) {
  weight = embedding_table("Embedding", num_embeddings, embedding_dim, options_.padding_idx);
}

Tensor Embedding::forward(const Tensor& indices) const {
  if (options_.max_norm) embedding_renorm_(weight, indices, *options_.max_norm, options_.norm_type);
  return embedding(weight, indices, options_.padding_idx.value_or(-1));
}

std::string Embedding::extra_repr() const { return describe_table(weight, options_); }

EmbeddingBag::EmbeddingBag(int64_t num_embeddings, int64_t embedding_dim, EmbeddingBagOptions options)
    : options_(std::move(options)) {
  weight = embedding_table("EmbeddingBag", num_embeddings, embedding_dim, options_.padding_idx);
}

Tensor EmbeddingBag::operator()(LocatedTensor indices, const Tensor& offsets,
                                const Tensor& per_sample_weights) const {
  return Module::operator()(indices, offsets, per_sample_weights);
}

Tensor EmbeddingBag::forward(const Tensor& indices, const Tensor& offsets,
                             const Tensor& per_sample_weights) const {
  if (options_.max_norm) embedding_renorm_(weight, indices, *options_.max_norm, options_.norm_type);
  return embedding_bag(weight, indices, offsets, options_.mode, per_sample_weights,
                       options_.include_last_offset, options_.padding_idx);
}

std::string EmbeddingBag::extra_repr() const {
  return core::text(describe_table(weight, options_), ", mode=", options_.mode);
}

}  // namespace eagre::nn
