#include "language/llama.hpp"

#include <algorithm>

#include "eagre/autograd.hpp"
#include "eagre/custom_op.hpp"
#include "eagre/ops.hpp"
#include "language/llama_weights.hpp"

namespace samples {

using namespace eagre;

LlamaLayer::LlamaLayer(const LlamaConfig& config, LlamaWeights& weights, const std::string& prefix)
    : head_width_(config.head_width),
      dropout_(config.attention_dropout),
      dtype_(weights.dtype),
      attention_norm_(weights.norm(prefix + "input_layernorm", config.width)),
      mlp_norm_(weights.norm(prefix + "post_attention_layernorm", config.width)),
      query_(weights.projection(prefix + "self_attn.q_proj", config.width, config.heads * head_width_,
                                config.has_qkv_bias)),
      key_(weights.projection(prefix + "self_attn.k_proj", config.width, config.shared_heads * head_width_,
                              config.has_qkv_bias)),
      value_(weights.projection(prefix + "self_attn.v_proj", config.width, config.shared_heads * head_width_,
                                config.has_qkv_bias)),
      output_(weights.projection(prefix + "self_attn.o_proj", config.heads * head_width_, config.width,
                                 config.has_output_bias)),
      gate_(weights.projection(prefix + "mlp.gate_proj", config.width, config.hidden_width,
                               config.has_mlp_bias)),
      up_(weights.projection(prefix + "mlp.up_proj", config.width, config.hidden_width, config.has_mlp_bias)),
      down_(weights.projection(prefix + "mlp.down_proj", config.hidden_width, config.width,
                               config.has_mlp_bias)) {
  if (!config.norms_heads) return;
  query_norm_ = weights.norm(prefix + "self_attn.q_norm", head_width_);
  key_norm_ = weights.norm(prefix + "self_attn.k_norm", head_width_);
}

nn::Members LlamaLayer::members() {
  return {{"input_layernorm", attention_norm_},
          {"self_attn.q_proj", query_},
          {"self_attn.k_proj", key_},
          {"self_attn.v_proj", value_},
          {"self_attn.q_norm", query_norm_},
          {"self_attn.k_norm", key_norm_},
          {"self_attn.o_proj", output_},
          {"post_attention_layernorm", mlp_norm_},
          {"mlp.gate_proj", gate_},
          {"mlp.up_proj", up_},
          {"mlp.down_proj", down_}};
}

Tensor LlamaLayer::attend(const Tensor& x, const nn::Rotation& turn, KeyValues* cache) const {
  const auto heads = [&](const Tensor& flat, const std::optional<nn::RMSNorm>& norm) {
    const Tensor split = flat.unflatten(2, {-1, head_width_});
    return (norm ? (*norm)(split) : split).transpose(1, 2);
  };
  const Tensor queries = turn(heads(query_(x), query_norm_));
  KeyValues seen{turn(heads(key_(x), key_norm_)), heads(value_(x), {})};
  if (cache != nullptr && cache->keys.defined()) {
    *cache = {cat({cache->keys, seen.keys}, 2), cat({cache->values, seen.values}, 2)};
    // One token needs no mask, so the heads of a group can be the queries of the head that they share.
    const Tensor groups = queries.reshape({x.size(0), seen.keys.size(1), -1, head_width_});
    return scaled_dot_product_attention(groups, cache->keys, cache->values).reshape({x.size(0), 1, -1});
  }
  if (cache != nullptr) *cache = seen;
  const Tensor attended =
      scaled_dot_product_attention(queries, seen.keys, seen.values, {}, is_training() ? dropout_ : 0,
                                   /*is_causal=*/true, {}, /*enable_gqa=*/true);
  return attended.transpose(1, 2).flatten(2);
}

Tensor LlamaLayer::forward(const Tensor& input, const nn::Rotation& turn, KeyValues* cache) const {
  const Tensor x = input + output_(attend(attention_norm_(input).to(dtype_), turn, cache));
  const Tensor normed = mlp_norm_(x).to(dtype_);
  const Tensor gate = silu(gate_(normed));
  return x + down_(gate * up_(normed));
}

Llama::Llama(const LlamaConfig& config, const std::string& folder, const LlamaOptions& options)
    : Llama(config, LlamaWeights(config, folder, options)) {}

Llama::Llama(const LlamaConfig& config, LlamaWeights&& weights)
    : config_(config),
      recomputes_(weights.options.recomputes),
      tokens_(weights.table("model.embed_tokens", config.vocabulary, config.width)),
      head_(config.ties_head ? tokens_ : weights.table("lm_head", config.vocabulary, config.width)),
      norm_(weights.norm("model.norm", config.width)) {
  for (int64_t layer = 0; layer < config.layers; ++layer)
    layers_.push_back({config, weights, "model.layers." + std::to_string(layer) + "."});
  weights.finish();
  checksum_ = weights.checksum;
}

nn::Members Llama::members() {
  return {{"model.embed_tokens.weight", tokens_},
          {"model.rotary_emb", config_.rotary},
          {"model.layers", layers_},
          {"model.norm", norm_},
          {"lm_head.weight", head_}};
}

Tensor Llama::forward(const Tensor& ids, std::vector<KeyValues>* cache) const {
  const int64_t start = cache == nullptr || cache->empty() ? 0 : cache->front().keys.size(2);
  if (start > 0 && ids.size(1) != 1) throw Error("a cache that is not empty takes one token at a time");
  config_.require_context(start + ids.size(1), "the text");
  if (cache != nullptr) cache->resize(layers_.size());

  const nn::Rotation turn = config_.rotary(arange(start, start + ids.size(1)));
  Tensor x = embedding(tokens_, ids).to(kFloat32);
  for (int64_t i = 0; i < layers_.size(); ++i) {
    const auto run = [&layer = layers_[i], x, turn, past = cache != nullptr ? &(*cache)[i] : nullptr] {
      return layer(x, turn, past);
    };
    x = recomputes_ && cache == nullptr ? checkpoint(run) : run();
  }
  return norm_(x).to(dtype());
}

Tensor Llama::logits(const Tensor& features) const { return linear(features, head_).to(kFloat32); }

Tensor Llama::total_loss(const Tensor& ids, const Tensor& labels) const {
  const Tensor is_learnt = labels != kNoLabel;
  return linear_cross_entropy((*this)(ids)[is_learnt], head_, labels[is_learnt],
                              {.reduction = Reduction::Sum});
}

Ids Llama::generate(const Ids& prompt, int64_t count, double temperature, const Ids& stops) const {
  const NoGradGuard no_grad;
  std::vector<KeyValues> cache;
  Ids written;
  count = std::min(count, config_.longest_context + 1 - std::ssize(prompt));
  for (Tensor ids = tensor(prompt); std::ssize(written) < count;) {
    const Tensor scores = logits((*this)(ids.view({1, -1}), &cache)[0][-1]);
    ids =
        temperature > 0 ? multinomial(softmax((scores - scores.max()) / temperature, 0), 1) : scores.argmax();
    if (std::ranges::count(stops, ids.item<int64_t>()) > 0) break;
    written.push_back(ids.item<int64_t>());
  }
  return written;
}

StateDict Llama::adapter() const {
  StateDict trained;
  for (const auto& [name, parameter] : named_parameters()) {
    if (parameter.requires_grad()) trained["base_model.model." + name] = parameter.detach();
  }
  return trained;
}

}  // namespace samples
