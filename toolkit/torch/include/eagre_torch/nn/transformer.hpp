// Attention, and the Transformer with its parts, on `[length, batch, width]` tensors.
#pragma once

#include "eagre_torch/nn/container.hpp"
#include "eagre_torch/nn/dropout.hpp"
#include "eagre_torch/nn/linear.hpp"
#include "eagre_torch/nn/normalization.hpp"

namespace torch::nn {

struct MultiheadAttentionOptions {
  MultiheadAttentionOptions(int64_t embed_dim, int64_t num_heads)
      : embed_dim_(embed_dim), num_heads_(num_heads), kdim_(embed_dim), vdim_(embed_dim) {}
  bool operator==(const MultiheadAttentionOptions&) const = default;
  TORCH_ARG(int64_t, embed_dim);
  TORCH_ARG(int64_t, num_heads);
  TORCH_ARG(double, dropout) = 0;
  TORCH_ARG(bool, bias) = true;
  TORCH_ARG(bool, add_bias_kv) = false;
  TORCH_ARG(bool, add_zero_attn) = false;
  TORCH_ARG(int64_t, kdim);
  TORCH_ARG(int64_t, vdim);
};

namespace detail {

/// A layer whose line in print is only its name, above its children.
template <class Base>
struct Composite : Base {
  using Base::Base;

  void pretty_print(std::ostream& stream) const override { stream << this->name(); }
};

struct Attention : Composite<Wrapping<MultiheadAttentionOptions>> {
  using Composite::Composite;

  void reset() override;
  std::tuple<Tensor, Tensor> forward(const Tensor& query, const Tensor& key, const Tensor& value,
                                     const Tensor& key_padding_mask = {}, bool need_weights = true,
                                     const Tensor& attn_mask = {}, bool average_attn_weights = true) const;

  Tensor in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight, in_proj_bias, bias_k, bias_v;
  Linear out_proj{nullptr};
};

}  // namespace detail

EAGRE_TORCH_LAYER(MultiheadAttention, detail::Attention);

/// `kReLU`, `kGELU` or a function.
struct activation_t : std::function<Tensor(const Tensor&)> {
  using function::function;
  activation_t(std::function<Tensor(const Tensor&)> given) : function(std::move(given)) {}
  activation_t(Choice named);
};

struct TransformerLayerOptions {
  TransformerLayerOptions(int64_t d_model, int64_t nhead) : d_model_(d_model), nhead_(nhead) {}
  TORCH_ARG(int64_t, d_model);
  TORCH_ARG(int64_t, nhead);
  TORCH_ARG(int64_t, dim_feedforward) = 2048;
  TORCH_ARG(double, dropout) = 0.1;
  TORCH_ARG(activation_t, activation) = kReLU;
};
using TransformerEncoderLayerOptions = TransformerLayerOptions;
using TransformerDecoderLayerOptions = TransformerLayerOptions;

namespace detail {

struct EncoderLayer : Composite<Layer<TransformerLayerOptions>> {
  using Composite::Composite;

  void reset() override;
  Tensor forward(const Tensor& src, const Tensor& src_mask = {},
                 const Tensor& src_key_padding_mask = {}) const;

  MultiheadAttention self_attn{nullptr};
  Linear linear1{nullptr}, linear2{nullptr};
  LayerNorm norm1{nullptr}, norm2{nullptr};
  Dropout dropout{nullptr}, dropout1{nullptr}, dropout2{nullptr};
};

struct DecoderLayer : Composite<Layer<TransformerLayerOptions>> {
  using Composite::Composite;

  void reset() override;
  Tensor forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask = {},
                 const Tensor& memory_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {}) const;

  MultiheadAttention self_attn{nullptr}, multihead_attn{nullptr};
  Linear linear1{nullptr}, linear2{nullptr};
  LayerNorm norm1{nullptr}, norm2{nullptr}, norm3{nullptr};
  Dropout dropout{nullptr}, dropout1{nullptr}, dropout2{nullptr}, dropout3{nullptr};
};

}  // namespace detail

EAGRE_TORCH_LAYER(TransformerEncoderLayer, detail::EncoderLayer);
EAGRE_TORCH_LAYER(TransformerDecoderLayer, detail::DecoderLayer);

/// The layer, and the norm if there is one, are cloned.
template <class Held>
struct TransformerStackOptions {
  TransformerStackOptions(Held layer, int64_t num_layers)
      : layer_(std::move(layer)), num_layers_(num_layers) {}
  TransformerStackOptions(const TransformerLayerOptions& layer, int64_t num_layers)
      : layer_(layer), num_layers_(num_layers) {}
  TORCH_ARG(Held, layer);
  TORCH_ARG(int64_t, num_layers);
  TORCH_ARG(AnyModule, norm);
};
using TransformerEncoderOptions = TransformerStackOptions<TransformerEncoderLayer>;
using TransformerDecoderOptions = TransformerStackOptions<TransformerDecoderLayer>;

namespace detail {

template <class Options>
struct LayerStack : Composite<Layer<Options>> {
  using Composite<Layer<Options>>::Composite;

  void reset() override;

  ModuleList layers{nullptr};
  AnyModule norm;
};

struct Encoder : LayerStack<TransformerEncoderOptions> {
  using LayerStack::LayerStack;

  Tensor forward(const Tensor& src, const Tensor& src_mask = {},
                 const Tensor& src_key_padding_mask = {}) const;
};

struct Decoder : LayerStack<TransformerDecoderOptions> {
  using LayerStack::LayerStack;

  Tensor forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask = {},
                 const Tensor& memory_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {}) const;
};

}  // namespace detail

EAGRE_TORCH_LAYER(TransformerEncoder, detail::Encoder);
EAGRE_TORCH_LAYER(TransformerDecoder, detail::Decoder);

struct TransformerOptions {
  TransformerOptions(int64_t d_model = 512, int64_t nhead = 8, int64_t num_encoder_layers = 6,
                     int64_t num_decoder_layers = 6)
      : d_model_(d_model),
        nhead_(nhead),
        num_encoder_layers_(num_encoder_layers),
        num_decoder_layers_(num_decoder_layers) {}
  TORCH_ARG(int64_t, d_model);
  TORCH_ARG(int64_t, nhead);
  TORCH_ARG(int64_t, num_encoder_layers);
  TORCH_ARG(int64_t, num_decoder_layers);
  TORCH_ARG(int64_t, dim_feedforward) = 2048;
  TORCH_ARG(double, dropout) = 0.1;
  TORCH_ARG(activation_t, activation) = kReLU;
  TORCH_ARG(AnyModule, custom_encoder);
  TORCH_ARG(AnyModule, custom_decoder);
};

namespace detail {

struct EncoderDecoder : Composite<Layer<TransformerOptions>> {
  using Composite::Composite;

  void reset() override;
  void reset_parameters();
  Tensor forward(const Tensor& src, const Tensor& tgt, const Tensor& src_mask = {},
                 const Tensor& tgt_mask = {}, const Tensor& memory_mask = {},
                 const Tensor& src_key_padding_mask = {}, const Tensor& tgt_key_padding_mask = {},
                 const Tensor& memory_key_padding_mask = {}) const;
  /// A float mask that hides later positions.
  static Tensor generate_square_subsequent_mask(int64_t size);

  AnyModule encoder, decoder;
};

}  // namespace detail

EAGRE_TORCH_LAYER(Transformer, detail::EncoderDecoder);

}  // namespace torch::nn
