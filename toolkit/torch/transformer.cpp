// Attention is Eagre's. The layers around it are made of this library's, since programs reach into them.
#include "eagre_torch/nn/transformer.hpp"

#include "eagre/nn/init.hpp"
#include "eagre/nn/transformer.hpp"
#include "toolkit/torch/native.hpp"

namespace torch::nn {

activation_t::activation_t(Choice named)
    : function([named](const Tensor& input) { return named == kReLU ? input.relu() : eagre::gelu(input); }) {
  if (named != kReLU && named != kGELU)
    detail::fail("Transformer", "expected the activation kReLU or kGELU, got ", named);
}

namespace detail {
namespace {

MultiheadAttention make_attention(const TransformerLayerOptions& options) {
  return MultiheadAttention(
      MultiheadAttentionOptions(options.d_model(), options.nhead()).dropout(options.dropout()));
}

LayerNorm make_norm(int64_t width) { return LayerNorm(std::vector{width}); }

void register_feed_forward(auto& layer) {
  const TransformerLayerOptions& options = layer.options;
  layer.linear1 = layer.register_module("linear1", Linear(options.d_model(), options.dim_feedforward()));
  layer.dropout = layer.register_module("dropout", Dropout(options.dropout()));
  layer.linear2 = layer.register_module("linear2", Linear(options.dim_feedforward(), options.d_model()));
}

Tensor feed_forward(const auto& layer, const Tensor& input) {
  return layer.linear2(layer.dropout(layer.options.activation()(layer.linear1(input))));
}

Tensor attend(const MultiheadAttention& attention, const Tensor& query, const Tensor& source,
              const Tensor& mask, const Tensor& key_padding_mask) {
  return std::get<0>(attention(query, source, source, key_padding_mask, /*need_weights=*/false, mask));
}

// The stack that the options of a `Transformer` describe, unless they hold one of the user's own.
template <class Stack>
AnyModule make_stack(const TransformerOptions& options, const AnyModule& custom, int64_t count) {
  if (!custom.is_empty()) return custom.clone();
  const auto layer = TransformerLayerOptions(options.d_model(), options.nhead())
                         .dim_feedforward(options.dim_feedforward())
                         .dropout(options.dropout())
                         .activation(options.activation());
  return Stack(typename Stack::ContainedType::Options(layer, count).norm(make_norm(options.d_model())));
}

}  // namespace

void Attention::reset() {
  const auto& layer = wrap(eagre::nn::MultiheadAttention(options.embed_dim(), options.num_heads(),
                                                         {.dropout = options.dropout(),
                                                          .bias = options.bias(),
                                                          .add_bias_kv = options.add_bias_kv(),
                                                          .add_zero_attn = options.add_zero_attn(),
                                                          .kdim = options.kdim(),
                                                          .vdim = options.vdim()}));
  in_proj_weight = register_parameter("in_proj_weight", layer.in_proj_weight);
  q_proj_weight = register_parameter("q_proj_weight", layer.q_proj_weight);
  k_proj_weight = register_parameter("k_proj_weight", layer.k_proj_weight);
  v_proj_weight = register_parameter("v_proj_weight", layer.v_proj_weight);
  in_proj_bias = register_parameter("in_proj_bias", layer.in_proj_bias);
  bias_k = register_parameter("bias_k", layer.bias_k);
  bias_v = register_parameter("bias_v", layer.bias_v);
  out_proj = register_module(
      "out_proj", Linear(LinearOptions(options.embed_dim(), options.embed_dim()).bias(options.bias())));
  refill(*out_proj, layer.out_proj);
}

std::tuple<Tensor, Tensor> Attention::forward(const Tensor& query, const Tensor& key, const Tensor& value,
                                              const Tensor& key_padding_mask, bool need_weights,
                                              const Tensor& attn_mask, bool average_attn_weights) const {
  const eagre::CellGuard cell = open_cell();
  auto& layer = wrapped<eagre::nn::MultiheadAttention>();
  follow(layer.in_proj_weight, in_proj_weight);
  follow(layer.q_proj_weight, q_proj_weight);
  follow(layer.k_proj_weight, k_proj_weight);
  follow(layer.v_proj_weight, v_proj_weight);
  follow(layer.in_proj_bias, in_proj_bias);
  follow(layer.bias_k, bias_k);
  follow(layer.bias_v, bias_v);
  follow(layer.out_proj.weight, out_proj->weight);
  follow(layer.out_proj.bias, out_proj->bias);
  return layer.forward(query, key, value,
                       {.key_padding_mask = key_padding_mask,
                        .need_weights = need_weights,
                        .attn_mask = attn_mask,
                        .average_attn_weights = average_attn_weights});
}

void EncoderLayer::reset() {
  self_attn = register_module("self_attn", make_attention(options));
  register_feed_forward(*this);
  norm1 = register_module("norm1", make_norm(options.d_model()));
  norm2 = register_module("norm2", make_norm(options.d_model()));
  dropout1 = register_module("dropout1", Dropout(options.dropout()));
  dropout2 = register_module("dropout2", Dropout(options.dropout()));
}

Tensor EncoderLayer::forward(const Tensor& src, const Tensor& src_mask,
                             const Tensor& src_key_padding_mask) const {
  const eagre::CellGuard cell = open_cell();
  const Tensor x = norm1(src + dropout1(attend(self_attn, src, src, src_mask, src_key_padding_mask)));
  return norm2(x + dropout2(feed_forward(*this, x)));
}

void DecoderLayer::reset() {
  self_attn = register_module("self_attn", make_attention(options));
  multihead_attn = register_module("multihead_attn", make_attention(options));
  register_feed_forward(*this);
  norm1 = register_module("norm1", make_norm(options.d_model()));
  norm2 = register_module("norm2", make_norm(options.d_model()));
  norm3 = register_module("norm3", make_norm(options.d_model()));
  dropout1 = register_module("dropout1", Dropout(options.dropout()));
  dropout2 = register_module("dropout2", Dropout(options.dropout()));
  dropout3 = register_module("dropout3", Dropout(options.dropout()));
}

Tensor DecoderLayer::forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask,
                             const Tensor& memory_mask, const Tensor& tgt_key_padding_mask,
                             const Tensor& memory_key_padding_mask) const {
  const eagre::CellGuard cell = open_cell();
  Tensor x = norm1(tgt + dropout1(attend(self_attn, tgt, tgt, tgt_mask, tgt_key_padding_mask)));
  x = norm2(x + dropout2(attend(multihead_attn, x, memory, memory_mask, memory_key_padding_mask)));
  return norm3(x + dropout3(feed_forward(*this, x)));
}

template <class Options>
void LayerStack<Options>::reset() {
  layers = this->register_module("layers", ModuleList());
  for (int64_t i = 0; i < this->options.num_layers(); ++i) layers->push_back(this->options.layer()->clone());
  norm = this->options.norm().clone();
  if (!norm.is_empty()) this->register_module("norm", norm.ptr());
}

template struct LayerStack<TransformerEncoderOptions>;
template struct LayerStack<TransformerDecoderOptions>;

Tensor Encoder::forward(const Tensor& src, const Tensor& src_mask, const Tensor& src_key_padding_mask) const {
  const eagre::CellGuard cell = open_cell();
  Tensor x = src;
  for (const Pointer& layer : *layers)
    x = dynamic_cast<EncoderLayer&>(*layer).forward(x, src_mask, src_key_padding_mask);
  return norm.is_empty() ? x : norm.forward(x);
}

Tensor Decoder::forward(const Tensor& tgt, const Tensor& memory, const Tensor& tgt_mask,
                        const Tensor& memory_mask, const Tensor& tgt_key_padding_mask,
                        const Tensor& memory_key_padding_mask) const {
  const eagre::CellGuard cell = open_cell();
  Tensor x = tgt;
  for (const Pointer& layer : *layers)
    x = dynamic_cast<DecoderLayer&>(*layer).forward(x, memory, tgt_mask, memory_mask, tgt_key_padding_mask,
                                                    memory_key_padding_mask);
  return norm.is_empty() ? x : norm.forward(x);
}

void EncoderDecoder::reset() {
  encoder = make_stack<TransformerEncoder>(options, options.custom_encoder(), options.num_encoder_layers());
  decoder = make_stack<TransformerDecoder>(options, options.custom_decoder(), options.num_decoder_layers());
  register_module("encoder", encoder.ptr());
  register_module("decoder", decoder.ptr());
  reset_parameters();
}

void EncoderDecoder::reset_parameters() {
  for (const Tensor& parameter : parameters()) {
    if (parameter.dim() > 1) eagre::nn::init::xavier_uniform_(parameter);
  }
}

Tensor EncoderDecoder::forward(const Tensor& src, const Tensor& tgt, const Tensor& src_mask,
                               const Tensor& tgt_mask, const Tensor& memory_mask,
                               const Tensor& src_key_padding_mask, const Tensor& tgt_key_padding_mask,
                               const Tensor& memory_key_padding_mask) const {
  const eagre::CellGuard cell = open_cell();
  const Tensor memory = encoder.forward(src, src_mask, src_key_padding_mask);
  return decoder.forward(tgt, memory, tgt_mask, memory_mask, tgt_key_padding_mask, memory_key_padding_mask);
}

Tensor EncoderDecoder::generate_square_subsequent_mask(int64_t size) {
  return eagre::nn::Transformer::generate_square_subsequent_mask(size);
}

}  // namespace detail
}  // namespace torch::nn
