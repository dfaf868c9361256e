#include "eagre/nn/transformer.hpp"

#include <limits>

#include "eagre/nn/init.hpp"
#include "eagre/ops.hpp"
#include "toolkit/nn/layer_setup.hpp"
#include "toolkit/nn/module/tree.hpp"

namespace eagre::nn {
namespace {

MultiheadAttention make_attention(int64_t width, int64_t heads, const TransformerLayerOptions& options) {
  return {
      width, heads, {.dropout = options.dropout, .bias = options.bias, .batch_first = options.batch_first}};
}

LayerNorm make_norm(int64_t width, const TransformerLayerOptions& options) {
  return LayerNorm(width, {.eps = options.layer_norm_eps, .bias = options.bias});
}

TransformerLayerOptions checked(std::string_view layer, TransformerLayerOptions options) {
  if (options.activation != "relu" && options.activation != "gelu")
    fail(layer, R"(expected the activation "relu" or "gelu", got ")", options.activation, "\"");
  return options;
}

// The residual blocks that both kinds of layer are made of.
struct Blocks {
  template <class Body>
  Tensor residual(const Tensor& x, const LayerNorm& norm, const Body& body) const {
    if (options.norm_first) return x + dropout(body(norm(x)), options.dropout, training);
    return norm(x + dropout(body(x), options.dropout, training));
  }

  // Without a `memory`, `x` attends to itself.
  Tensor attend(const Tensor& x, const Tensor& memory, const LayerNorm& norm,
                const MultiheadAttention& attention, const AttentionMasks& masks) const {
    const AttentionArguments arguments{.key_padding_mask = masks.key_padding_mask,
                                       .need_weights = false,
                                       .attn_mask = masks.mask,
                                       .is_causal = masks.is_causal};
    return residual(x, norm, [&](const Tensor& query) {
      const Tensor& source = memory.defined() ? memory : query;
      return std::get<0>(attention(query, source, source, arguments));
    });
  }

  Tensor feed_forward(const Tensor& x, const LayerNorm& norm, const Linear& widen,
                      const Linear& narrow) const {
    return residual(x, norm, [&](const Tensor& input) {
      const Tensor hidden = options.activation == "relu" ? widen(input).relu() : gelu(widen(input));
      return narrow(dropout(hidden, options.dropout, training));
    });
  }

  const TransformerLayerOptions& options;
  bool training;
};

template <class Layer>
ModuleList<Layer> clones_of(const Layer& layer, int64_t count) {
  ModuleList<Layer> layers;
  at_least(0, "Transformer", "num_layers", count);
  for (int64_t i = 0; i < count; ++i) layers.push_back(layer.clone());
  return layers;
}

}  // namespace

TransformerEncoderLayer::TransformerEncoderLayer(int64_t d_model, int64_t nhead,
                                                 TransformerLayerOptions options)
    : self_attn(make_attention(d_model, nhead, options)),
      linear1(d_model, options.dim_feedforward, {.bias = options.bias}),
      linear2(options.dim_feedforward, d_model, {.bias = options.bias}),
      norm1(make_norm(d_model, options)),
      norm2(make_norm(d_model, options)),
      options_(checked("TransformerEncoderLayer", std::move(options))) {}

Tensor TransformerEncoderLayer::operator()(LocatedTensor source, const AttentionMasks& masks) const {
  return Module::operator()(source, masks);
}

Tensor TransformerEncoderLayer::forward(const Tensor& source, const AttentionMasks& masks) const {
  const Blocks blocks{options_, is_training()};
  return blocks.feed_forward(blocks.attend(source, {}, norm1, self_attn, masks), norm2, linear1, linear2);
}

Members TransformerEncoderLayer::members() {
  return {{"self_attn", self_attn},
          {"linear1", linear1},
          {"linear2", linear2},
          {"norm1", norm1},
          {"norm2", norm2}};
}

TransformerDecoderLayer::TransformerDecoderLayer(int64_t d_model, int64_t nhead,
                                                 TransformerLayerOptions options)
    : self_attn(make_attention(d_model, nhead, options)),
      multihead_attn(make_attention(d_model, nhead, options)),
      linear1(d_model, options.dim_feedforward, {.bias = options.bias}),
      linear2(options.dim_feedforward, d_model, {.bias = options.bias}),
      norm1(make_norm(d_model, options)),
      norm2(make_norm(d_model, options)),
      norm3(make_norm(d_model, options)),
      options_(checked("TransformerDecoderLayer", std::move(options))) {}

Tensor TransformerDecoderLayer::operator()(LocatedTensor target, const Tensor& memory,
                                           const AttentionMasks& target_masks,
                                           const AttentionMasks& memory_masks) const {
  return Module::operator()(target, memory, target_masks, memory_masks);
}

Tensor TransformerDecoderLayer::forward(const Tensor& target, const Tensor& memory,
                                        const AttentionMasks& target_masks,
                                        const AttentionMasks& memory_masks) const {
  if (!memory.defined()) fail("TransformerDecoderLayer", "the memory is an undefined tensor");
  const Blocks blocks{options_, is_training()};
  Tensor x = blocks.attend(target, {}, norm1, self_attn, target_masks);
  x = blocks.attend(x, memory, norm2, multihead_attn, memory_masks);
  return blocks.feed_forward(x, norm3, linear1, linear2);
}

Members TransformerDecoderLayer::members() {
  return {{"self_attn", self_attn}, {"multihead_attn", multihead_attn},
          {"linear1", linear1},     {"linear2", linear2},
          {"norm1", norm1},         {"norm2", norm2},
          {"norm3", norm3}};
}

TransformerEncoder::TransformerEncoder(const TransformerEncoderLayer& layer, int64_t num_layers,
                                       std::optional<LayerNorm> last_norm)
    : layers(clones_of(layer, num_layers)), norm(std::move(last_norm)) {}

Tensor TransformerEncoder::operator()(LocatedTensor source, const AttentionMasks& masks) const {
  return Module::operator()(source, masks);
}

Tensor TransformerEncoder::forward(const Tensor& source, const AttentionMasks& masks) const {
  Tensor x = source;
  for (const TransformerEncoderLayer& layer : layers) x = layer(x, masks);
  return norm ? (*norm)(x) : x;
}

TransformerDecoder::TransformerDecoder(const TransformerDecoderLayer& layer, int64_t num_layers,
                                       std::optional<LayerNorm> last_norm)
    : layers(clones_of(layer, num_layers)), norm(std::move(last_norm)) {}

Tensor TransformerDecoder::operator()(LocatedTensor target, const Tensor& memory,
                                      const AttentionMasks& target_masks,
                                      const AttentionMasks& memory_masks) const {
  return Module::operator()(target, memory, target_masks, memory_masks);
}

Tensor TransformerDecoder::forward(const Tensor& target, const Tensor& memory,
                                   const AttentionMasks& target_masks,
                                   const AttentionMasks& memory_masks) const {
  Tensor x = target;
  for (const TransformerDecoderLayer& layer : layers) x = layer(x, memory, target_masks, memory_masks);
  return norm ? (*norm)(x) : x;
}

Transformer::Transformer(const TransformerOptions& options)
    : encoder({options.d_model, options.nhead, options.layer}, options.num_encoder_layers,
              make_norm(options.d_model, options.layer)),
      decoder({options.d_model, options.nhead, options.layer}, options.num_decoder_layers,
              make_norm(options.d_model, options.layer)) {
  // `parameters()` would count as the program's taking charge of this module.
  for (const Member& member : all_members(*this)) {
    if (member.tensor != nullptr && member.tensor->dim() > 1) init::xavier_uniform_(*member.tensor);
  }
}

Tensor Transformer::operator()(LocatedTensor source, const Tensor& target,
                               const TransformerMasks& masks) const {
  return Module::operator()(source, target, masks);
}

Tensor Transformer::forward(const Tensor& source, const Tensor& target, const TransformerMasks& masks) const {
  return decoder(target, encoder(source, masks.source), masks.target, masks.memory);
}

Tensor Transformer::generate_square_subsequent_mask(int64_t size) {
  return full({size, size}, -std::numeric_limits<double>::infinity()).triu(1);
}

}  // namespace eagre::nn
