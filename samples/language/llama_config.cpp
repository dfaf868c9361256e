#include "language/llama_config.hpp"

#include <zlib.h>

#include <map>
#include <numbers>

#include "eagre/ops.hpp"
#include "language/pattern.hpp"

namespace samples {
namespace {

using namespace eagre;

// Keys that have no bearing on what the model computes: notes of the tools that wrote the file, the dtype,
// which the weights show, and settings of training or of generation.
constexpr std::string_view kHarmlessKeys =
    R"(^(_.*|.*_version|.*_token_ids?|unsloth.*|transformers\.js_config|is_llama_config|(torch_)?dtype|)"
    R"(use_bfloat16|initializer_range|pretraining_tp|use_cache|gradient_checkpointing|return_dict.*|output_.*|)"
    R"(id2label|label2id|chunk_size_feed_forward|pruned_heads|max_window_layers|do_sample|temperature|top_[kp]|)"
    R"(typical_p|(max|min)_length|num_(beams|beam_groups|return_sequences)|.*_penalty|.*no_repeat_ngram_size)$)";

// Whatever else is switched on could change the model in a way that nothing would show.
void refuse_unread(const Json& object) {
  const Pattern harmless(kHarmlessKeys);
  object.for_each_member([&](const std::string& key, const Json& value) {
    if (!value.was_read() && value.exists() && value.dump() != "false" && !harmless.occurs_in(key))
      value.refuse("remove the key if it has no effect on the model");
  });
}

template <class T>
T positive(const Json& value, T fallback = 0) {
  const T number = fallback > 0 ? value.as(fallback) : value.as<T>();
  if (number <= 0) value.fail("must be positive");
  return number;
}

std::string architecture_of(const Json& file) {
  static const std::map<std::string, std::string> known{{"llama", "LlamaForCausalLM"},
                                                        {"mistral", "MistralForCausalLM"},
                                                        {"qwen2", "Qwen2ForCausalLM"},
                                                        {"qwen3", "Qwen3ForCausalLM"}};
  const auto found = known.find(file["model_type"].as<std::string>());
  if (found == known.end()) {
    const std::string name = file["architectures"].at(0).text("this model");
    file["model_type"].refuse("expected llama, mistral, qwen2 or qwen3, not " + name);
  }
  file["architectures"].for_each([&](const Json& name) { name.allow_only(found->second); });
  return found->first;
}

// Llama 3 slows the pairs that turned too seldom within its first context, and leaves the quick ones alone.
Tensor stretched_as_llama3(const Tensor& frequencies, const Json& rope) {
  const auto slow = positive<double>(rope["low_freq_factor"]),
             quick = positive<double>(rope["high_freq_factor"]);
  if (quick <= slow) rope["high_freq_factor"].fail("must be above low_freq_factor");
  const auto context = positive<double>(rope["original_max_position_embeddings"]);
  const Tensor turns = frequencies * (context / (2 * std::numbers::pi));
  const Tensor kept = ((turns - slow) / (quick - slow)).clamp(0, 1);
  return frequencies * (kept + (1 - kept) / positive<double>(rope["factor"]));
}

// Older files have `rope_theta` and `rope_scaling`, and newer ones all in `rope_parameters`.
nn::RotaryEmbedding rotary_of(const Json& file, int64_t head_width) {
  const Json older = file["rope_scaling"], newer = file["rope_parameters"];
  const Json& rope = older.exists() ? older : newer;
  if (older.exists() && newer.exists() && older.dump() != newer.dump())
    older.fail("and rope_parameters differ; keep one of them");
  for (const Json& place : {file, rope}) place["partial_rotary_factor"].allow_only(1.0);
  const double base = positive(rope["rope_theta"], positive(file["rope_theta"], 10000.0));
  nn::RotaryEmbedding rotary(head_width, {.base = base});

  const Json older_name = rope["type"], name = rope["rope_type"].exists() ? rope["rope_type"] : older_name;
  const std::string type = name.text("default");
  if (type == "linear") {
    rotary.frequencies = rotary.frequencies / positive<double>(rope["factor"]);
  } else if (type == "llama3") {
    rotary.frequencies = stretched_as_llama3(rotary.frequencies, rope);
  } else if (type != "default") {
    name.refuse("expected default, linear or llama3");
  }
  refuse_unread(rope);
  return rotary;
}

// Only a Llama may leave this out: the defaults of the others suit one size of model.
int64_t shared_heads_of(const Json& file, const std::string& architecture, int64_t heads) {
  const Json value = file["num_key_value_heads"];
  const auto shared = positive<int64_t>(value, architecture == "llama" ? heads : 0);
  if (heads % shared != 0) value.fail("must divide num_attention_heads");
  return shared;
}

uint32_t checksum_of(const std::string& text) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

}  // namespace

LlamaConfig::LlamaConfig(const Json& file)
    : architecture(architecture_of(file)),
      vocabulary(positive<int64_t>(file["vocab_size"])),
      width(positive<int64_t>(file["hidden_size"])),
      hidden_width(positive<int64_t>(file["intermediate_size"])),
      layers(positive<int64_t>(file["num_hidden_layers"])),
      heads(positive<int64_t>(file["num_attention_heads"])),
      shared_heads(shared_heads_of(file, architecture, heads)),
      head_width(positive(file["head_dim"], architecture == "qwen3" ? 128 : width / heads)),
      eps(positive(file["rms_norm_eps"], 1e-6)),
      attention_dropout(file["attention_dropout"].as(0.0)),
      ties_head(file["tie_word_embeddings"].as(false)),
      has_qkv_bias(file["attention_bias"].as(false) || architecture == "qwen2"),
      has_output_bias(has_qkv_bias && architecture != "qwen2"),
      has_mlp_bias(file["mlp_bias"].as(false)),
      norms_heads(architecture == "qwen3"),
      rotary(rotary_of(file, head_width)),
      longest_context(positive<int64_t>(file["max_position_embeddings"], 2048)),
      checksum(checksum_of(file.dump())) {
  if (file["hidden_act"].text("silu") != "swish") file["hidden_act"].allow_only<std::string>("silu");
  file["is_causal"].allow_only(true);

  // Within its window, attention that slides is ordinary attention.
  bool slides = file["use_sliding_window"].as(!architecture.starts_with("qwen"));
  file["layer_types"].for_each([&](const Json& type) {
    if (type.text("") == "sliding_attention") return void(slides = true);
    type.allow_only<std::string>("full_attention");
  });
  if (const int64_t window = file["sliding_window"].as(longest_context); slides && window < longest_context) {
    longest_context = positive<int64_t>(file["sliding_window"]);
    limiting_key = "sliding_window";
  }
  refuse_unread(file);
}

void LlamaConfig::require_context(int64_t length, const std::string& what) const {
  if (length <= longest_context) return;
  throw Error(what + " has " + std::to_string(length) + " tokens, but more than the model's " + limiting_key +
              " of " + std::to_string(longest_context) + " is not implemented");
}

}  // namespace samples
