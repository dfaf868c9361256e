// The Transformer (Vaswani et al., 2017) and its parts, on `[length, batch, width]` tensors.
#pragma once

#include "eagre/nn/attention.hpp"
#include "eagre/nn/container.hpp"
#include "eagre/nn/normalization.hpp"

namespace eagre::nn {

/// The options of the encoder and decoder layers.
struct TransformerLayerOptions {
  int64_t dim_feedforward = 2048;
  double dropout = 0.1;
  std::string activation = "relu";  ///< Or "gelu".
  double layer_norm_eps = 1e-5;
  bool batch_first = false;
  bool norm_first = false;
  bool bias = true;
};

/// What one attention of a layer may not see, as in `AttentionArguments`.
struct AttentionMasks {
  Tensor mask;
  Tensor key_padding_mask;
  bool is_causal = false;

  auto tensors() { return std::tie(mask, key_padding_mask); }
};

/// Self-attention and a feed-forward network, each with a residual connection and a norm.
class TransformerEncoderLayer final : public Module<TransformerEncoderLayer> {
 public:
  TransformerEncoderLayer(int64_t d_model, int64_t nhead, TransformerLayerOptions options = {});

  Tensor operator()(LocatedTensor source, const AttentionMasks& masks = {}) const;
  Tensor forward(const Tensor& source, const AttentionMasks& masks = {}) const;
  Members members() override;

  MultiheadAttention self_attn;
  Linear linear1, linear2;
  LayerNorm norm1, norm2;

 private:
  TransformerLayerOptions options_;
};

/// As the encoder layer, with attention to the encoder's output, `memory`, between its two parts.
class TransformerDecoderLayer final : public Module<TransformerDecoderLayer> {
 public:
  TransformerDecoderLayer(int64_t d_model, int64_t nhead, TransformerLayerOptions options = {});

  Tensor operator()(LocatedTensor target, const Tensor& memory, const AttentionMasks& target_masks = {},
                    const AttentionMasks& memory_masks = {}) const;
  Tensor forward(const Tensor& target, const Tensor& memory, const AttentionMasks& target_masks = {},
                 const AttentionMasks& memory_masks = {}) const;
  Members members() override;

  MultiheadAttention self_attn, multihead_attn;
  Linear linear1, linear2;
  LayerNorm norm1, norm2, norm3;

 private:
  TransformerLayerOptions options_;
};

/// Deep copies of one encoder layer, and an optional last norm.
class TransformerEncoder final : public Module<TransformerEncoder> {
 public:
  TransformerEncoder(const TransformerEncoderLayer& layer, int64_t num_layers,
                     std::optional<LayerNorm> last_norm = {});

  Tensor operator()(LocatedTensor source, const AttentionMasks& masks = {}) const;
  Tensor forward(const Tensor& source, const AttentionMasks& masks = {}) const;
  Members members() override { return {{"layers", layers}, {"norm", norm}}; }

  ModuleList<TransformerEncoderLayer> layers;
  std::optional<LayerNorm> norm;
};

/// Deep copies of one decoder layer, and an optional last norm.
class TransformerDecoder final : public Module<TransformerDecoder> {
 public:
  TransformerDecoder(const TransformerDecoderLayer& layer, int64_t num_layers,
                     std::optional<LayerNorm> last_norm = {});

  Tensor operator()(LocatedTensor target, const Tensor& memory, const AttentionMasks& target_masks = {},
                    const AttentionMasks& memory_masks = {}) const;
  Tensor forward(const Tensor& target, const Tensor& memory, const AttentionMasks& target_masks = {},
                 const AttentionMasks& memory_masks = {}) const;
  Members members() override { return {{"layers", layers}, {"norm", norm}}; }

  ModuleList<TransformerDecoderLayer> layers;
  std::optional<LayerNorm> norm;
};

/// The options of `Transformer`.
struct TransformerOptions {
  int64_t d_model = 512;
  int64_t nhead = 8;
  int64_t num_encoder_layers = 6;
  int64_t num_decoder_layers = 6;
  TransformerLayerOptions layer;
};

/// The masks of the three kinds of attention in a `Transformer`.
struct TransformerMasks {
  AttentionMasks source, target, memory;

  auto tensors() { return std::tie(source, target, memory); }
};

/// An encoder and a decoder.
class Transformer final : public Module<Transformer> {
 public:
  explicit Transformer(const TransformerOptions& options = {});

  Tensor operator()(LocatedTensor source, const Tensor& target, const TransformerMasks& masks = {}) const;
  Tensor forward(const Tensor& source, const Tensor& target, const TransformerMasks& masks = {}) const;
  Members members() override { return {{"encoder", encoder}, {"decoder", decoder}}; }

  /// A float mask that hides later positions.
  static Tensor generate_square_subsequent_mask(int64_t size);

  TransformerEncoder encoder;
  TransformerDecoder decoder;
};

}  // namespace eagre::nn
