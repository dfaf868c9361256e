// The settings of a Llama, or of a Mistral, Qwen2 or Qwen3, which differ from it only in these.
#pragma once

#include "eagre/nn/rotary.hpp"
#include "language/json.hpp"

namespace samples {

struct LlamaConfig {
  /// Takes a config.json. Refuses by name an architecture or a setting that is not implemented.
  explicit LlamaConfig(const Json& file);

  /// Fails unless the model can take `length` tokens, for the sake of `what`.
  void require_context(int64_t length, const std::string& what) const;

  std::string architecture;
  int64_t vocabulary, width, hidden_width, layers, heads, shared_heads, head_width;
  double eps, attention_dropout;
  bool ties_head, has_qkv_bias, has_output_bias, has_mlp_bias, norms_heads;
  eagre::nn::RotaryEmbedding rotary;

  int64_t longest_context;
  std::string limiting_key = "max_position_embeddings";
  uint32_t checksum;  ///< Of what the file says, however it is laid out.
};

}  // namespace samples
