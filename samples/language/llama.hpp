// Llama (Touvron et al., 2023), frozen, with LoRA adapters. It has the keys of transformers' classes.
#pragma once

#include <set>

#include "eagre/nn.hpp"
#include "language/corpus.hpp"
#include "language/llama_config.hpp"

namespace samples {

struct LlamaOptions {
  eagre::nn::LoraOptions lora;
  /// The projections that get an adapter.
  std::set<std::string> targets{"q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"};
  /// Computes in float32 even where the weights are bfloat16.
  bool widens = false;
  /// Keeps only the input of each layer for backward, which computes the rest again.
  bool recomputes = false;
};

class LlamaWeights;

/// The keys and the values of the tokens so far, in one layer.
struct KeyValues {
  eagre::Tensor keys, values;
};

class LlamaLayer : public eagre::nn::Module<LlamaLayer> {
 public:
  LlamaLayer(const LlamaConfig& config, LlamaWeights& weights, const std::string& prefix);

  eagre::nn::Members members() override;
  eagre::Tensor forward(const eagre::Tensor& input, const eagre::nn::Rotation& turn, KeyValues* cache) const;

 private:
  eagre::Tensor attend(const eagre::Tensor& x, const eagre::nn::Rotation& turn, KeyValues* cache) const;

  int64_t head_width_;
  double dropout_;
  eagre::Dtype dtype_;
  eagre::nn::RMSNorm attention_norm_, mlp_norm_;
  std::optional<eagre::nn::RMSNorm> query_norm_, key_norm_;
  eagre::nn::AnyModule query_, key_, value_, output_, gate_, up_, down_;
};

/// Products and attention have the dtype of the weights. Norms, the sum of the layers and the loss are
/// float32.
class Llama : public eagre::nn::Module<Llama> {
 public:
  /// Takes the tensors of `folder` as they are read, without a second copy.
  Llama(const LlamaConfig& config, const std::string& folder, const LlamaOptions& options = {});

  eagre::nn::Members members() override;

  /// What the last layer sees for ids `[batch, length]`. With a `cache`, which starts empty, each call after
  /// the first gives one more token.
  eagre::Tensor forward(const eagre::Tensor& ids, std::vector<KeyValues>* cache = nullptr) const;
  eagre::Tensor logits(const eagre::Tensor& features) const;
  /// The sum of the losses of predicting `labels`, which have the shape of `ids`.
  eagre::Tensor total_loss(const eagre::Tensor& ids, const eagre::Tensor& labels) const;

  /// Up to `count` tokens that follow `prompt`, until one of `stops`. A temperature of zero takes the
  /// likeliest.
  Ids generate(const Ids& prompt, int64_t count, double temperature = 0, const Ids& stops = {}) const;

  /// The trained parameters, under the keys of PEFT's files.
  eagre::StateDict adapter() const;
  eagre::Dtype dtype() const { return head_.dtype(); }
  /// A checksum of the frozen weights.
  uint32_t checksum() const { return checksum_; }

 private:
  Llama(const LlamaConfig& config, LlamaWeights&& weights);

  LlamaConfig config_;
  bool recomputes_;
  uint32_t checksum_;
  eagre::nn::Parameter tokens_, head_;
  eagre::nn::ModuleList<LlamaLayer> layers_;
  eagre::nn::RMSNorm norm_;
};

}  // namespace samples
