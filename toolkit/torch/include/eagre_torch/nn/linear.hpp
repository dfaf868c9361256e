// Layers that are one table of weights: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

namespace torch::nn {

struct LinearOptions {
  LinearOptions(int64_t in_features, int64_t out_features)
      : in_features_(in_features), out_features_(out_features) {}
  std::string describe() const {
    return detail::settings("in_features=", in_features_, ", out_features=", out_features_, ", bias=", bias_);
  }
  TORCH_ARG(int64_t, in_features);
  TORCH_ARG(int64_t, out_features);
  TORCH_ARG(bool, bias) = true;
};

struct BilinearOptions {
  BilinearOptions(int64_t in1_features, int64_t in2_features, int64_t out_features)
      : in1_features_(in1_features), in2_features_(in2_features), out_features_(out_features) {}
  std::string describe() const {
    return detail::settings("in1_features=", in1_features_, ", in2_features=", in2_features_,
                            ", out_features=", out_features_, ", bias=", bias_);
  }
  TORCH_ARG(int64_t, in1_features);
  TORCH_ARG(int64_t, in2_features);
  TORCH_ARG(int64_t, out_features);
  TORCH_ARG(bool, bias) = true;
};

namespace detail {

/// The options of every lookup. `scale_grad_by_freq` and `sparse` are errors.
template <class Self>
struct LookupOptions {
  Self& padding_idx(optional<int64_t> row) { return set(padding_idx_, row); }
  Self& max_norm(optional<double> limit) { return set(max_norm_, limit); }
  Self& norm_type(double power) { return set(norm_type_, power); }
  Self& scale_grad_by_freq(bool on) { return unless(on, "scale_grad_by_freq"); }
  Self& sparse(bool on) { return unless(on, "sparse"); }

  optional<int64_t> padding_idx() const { return padding_idx_; }
  optional<double> max_norm() const { return max_norm_; }
  double norm_type() const { return norm_type_; }

 private:
  template <class Value>
  Self& set(Value& option, Value value) {
    option = value;
    return static_cast<Self&>(*this);
  }
  Self& unless(bool is_asked_for, std::string_view option) {
    if (is_asked_for) fail("Embedding", "Eagre has no option ", option, "; leave it off");
    return static_cast<Self&>(*this);
  }

  optional<int64_t> padding_idx_;
  optional<double> max_norm_;
  double norm_type_ = 2;
};

}  // namespace detail

struct EmbeddingOptions : detail::LookupOptions<EmbeddingOptions> {
  EmbeddingOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}
  std::string describe() const {
    return str("num_embeddings=", num_embeddings_, ", embedding_dim=", embedding_dim_,
               padding_idx() ? str(", padding_idx=", *padding_idx()) : "");
  }
  TORCH_ARG(int64_t, num_embeddings);
  TORCH_ARG(int64_t, embedding_dim);
  TORCH_ARG(Tensor, _weight);
};

struct EmbeddingFromPretrainedOptions : detail::LookupOptions<EmbeddingFromPretrainedOptions> {
  TORCH_ARG(bool, freeze) = true;
};

using EmbeddingBagMode = Choice;

struct EmbeddingBagOptions : detail::LookupOptions<EmbeddingBagOptions> {
  EmbeddingBagOptions(int64_t num_embeddings, int64_t embedding_dim)
      : num_embeddings_(num_embeddings), embedding_dim_(embedding_dim) {}
  std::string describe() const {
    return str("num_embeddings=", num_embeddings_, ", embedding_dim=", embedding_dim_, ", mode=", mode_);
  }
  TORCH_ARG(int64_t, num_embeddings);
  TORCH_ARG(int64_t, embedding_dim);
  TORCH_ARG(Choice, mode) = kMean;
  TORCH_ARG(bool, include_last_offset) = false;
  TORCH_ARG(Tensor, _weight);
};

namespace functional {

struct EmbeddingFuncOptions : detail::LookupOptions<EmbeddingFuncOptions> {};

struct EmbeddingBagFuncOptions : detail::LookupOptions<EmbeddingBagFuncOptions> {
  TORCH_ARG(Tensor, offsets);
  TORCH_ARG(Choice, mode) = kMean;
  TORCH_ARG(Tensor, per_sample_weights);
  TORCH_ARG(bool, include_last_offset) = false;
};

using eagre::bilinear, eagre::linear, eagre::one_hot;
Tensor embedding(const Tensor& input, const Tensor& weight, const EmbeddingFuncOptions& options = {});
Tensor embedding_bag(const Tensor& input, const Tensor& weight, const EmbeddingBagFuncOptions& options = {});

}  // namespace functional

namespace detail {

struct Affine : Layer<LinearOptions> {
  using Layer::Layer;

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& input) const;

  Tensor weight, bias;
};

struct BilinearForm : Layer<BilinearOptions> {
  using Layer::Layer;

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& input1, const Tensor& input2) const;

  Tensor weight, bias;
};

template <class Options>
struct Table : Layer<Options> {
  using Layer<Options>::Layer;

  void reset() override;
  void reset_parameters();

  Tensor weight;
};

struct Lookup : Table<EmbeddingOptions> {
  using Table::Table;

  Tensor forward(const Tensor& indices) const;
};

struct BagLookup : Table<EmbeddingBagOptions> {
  using Table::Table;

  Tensor forward(const Tensor& indices, const Tensor& offsets = {},
                 const Tensor& per_sample_weights = {}) const;
};

}  // namespace detail

EAGRE_TORCH_LAYER(Linear, detail::Affine);
EAGRE_TORCH_LAYER(Bilinear, detail::BilinearForm);
EAGRE_TORCH_LAYER(EmbeddingBag, detail::BagLookup);

struct EmbeddingImpl : detail::Complete<EmbeddingImpl, detail::Lookup> {
  using Complete::Complete;
};

struct Embedding : ModuleHolder<EmbeddingImpl> {
  using ModuleHolder::ModuleHolder;

  /// A layer whose weight is `embeddings`.
  static Embedding from_pretrained(const Tensor& embeddings,
                                   const EmbeddingFromPretrainedOptions& options = {});
};

}  // namespace torch::nn
