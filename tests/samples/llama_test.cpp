// scripts/check-pytorch compares the same code with transformers, for each architecture.
#include "language/llama.hpp"

#include <numbers>

#include "samples/edited.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace samples;

namespace {

constexpr const char* kConfig =
    R"({"model_type": "llama", "vocab_size": 11, "hidden_size": 8, "intermediate_size": 6,
  "num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 4, "rms_norm_eps": 0.5,
  "max_position_embeddings": 8, "torch_dtype": "bfloat16"})";
constexpr const char* kLayer = "model.layers.0.";

LlamaConfig config_with(const std::string& members = R"("use_cache": true)") {
  return LlamaConfig(Json::parse(edited(kConfig, "}", ", " + members + "}"), "config.json"));
}

struct TinyLlama {
  explicit TinyLlama(Dtype dtype = kFloat32) {
    const std::vector<std::pair<std::string, testing::Sizes>> parts{{"model.embed_tokens", {11, 8}},
                                                                    {"lm_head", {11, 8}},
                                                                    {"model.norm", {8}},
                                                                    {"input_layernorm", {8}},
                                                                    {"post_attention_layernorm", {8}},
                                                                    {"self_attn.q_proj", {16, 8}},
                                                                    {"self_attn.k_proj", {8, 8}},
                                                                    {"self_attn.v_proj", {8, 8}},
                                                                    {"self_attn.o_proj", {8, 16}},
                                                                    {"mlp.gate_proj", {6, 8}},
                                                                    {"mlp.up_proj", {6, 8}},
                                                                    {"mlp.down_proj", {8, 6}}};
    for (const auto& [name, sizes] : parts)
      weights[(weights.size() < 3 ? "" : kLayer) + name + ".weight"] = (randn(sizes) / 2).to(dtype);
  }

  Llama load(const LlamaConfig& config = config_with(), const LlamaOptions& options = {}) const {
    io::write_weights(folder / "model.safetensors", weights);
    return {config, folder / ".", options};
  }

  // One head at a time, with pairs as complex numbers.
  Tensor logits_by_definition(const Tensor& ids) const {
    const auto weight = [&](const std::string& name) { return weights.at(name + ".weight").to(kFloat32); };
    const auto times = [&](const Tensor& x, const std::string& name) {
      return x.mm(weight(kLayer + name).t());
    };
    const auto norm = [&](const Tensor& x, const std::string& name) {
      return x / (x.square().mean(1, true) + 0.5).sqrt() * weight(name);
    };
    const int64_t length = ids.size(0);
    const Tensor angles = outer(arange(length, kFloat32), tensor({1.0, 0.01}));
    const auto turned = [&](const Tensor& x) {
      return view_as_real(complex(x.slice(1, 0, 2), x.slice(1, 2)) * complex(angles.cos(), angles.sin()))
          .flatten(1);
    };
    Tensor x = weight("model.embed_tokens")[ids], y = norm(x, std::string(kLayer) + "input_layernorm");
    std::vector<Tensor> heads;
    for (int head = 0; head < 4; ++head) {
      const Tensor q = turned(times(y, "self_attn.q_proj").chunk(4, 1)[head]);
      const Tensor k = turned(times(y, "self_attn.k_proj").chunk(2, 1)[head / 2]);
      const Tensor powers = (q.mm(k.t()) / 2).exp().tril();
      heads.push_back((powers / powers.sum(1, true)).mm(times(y, "self_attn.v_proj").chunk(2, 1)[head / 2]));
    }
    x = x + times(cat(heads, 1), "self_attn.o_proj");
    y = norm(x, std::string(kLayer) + "post_attention_layernorm");
    x = x + times(silu(times(y, "mlp.gate_proj")) * times(y, "mlp.up_proj"), "mlp.down_proj");
    return norm(x, "model.norm").mm(weight("lm_head").t());
  }

  testing::TemporaryFolder folder;
  StateDict weights;
};

}  // namespace

TEST_CASE("a Llama gives the logits of its definition, with and without a cache") {
  const Dtype stored = GENERATE(kFloat32, kFloat16, kBFloat16);
  const TinyLlama tiny(stored);
  const Llama model = tiny.load();
  CHECK(model.dtype() == (stored == kBFloat16 ? kBFloat16 : kFloat32));
  // Logits near 2 are 2^-6 apart in bfloat16.
  const double tolerance = stored == kBFloat16 ? 4.0 / 64 : 1e-5;
  const Tensor ids = tensor({{3, 1, 4, 10, 5, 9}}), expected = tiny.logits_by_definition(ids[0]);
  CHECK(allclose(model.logits(model(ids))[0], expected, 0, tolerance));

  std::vector<KeyValues> cache;
  std::vector<Tensor> parts;
  for (const Tensor& part : ids.split({4, 1, 1}, 1)) parts.push_back(model.logits(model(part, &cache))[0]);
  CHECK(allclose(cat(parts), expected, 0, tolerance));
}

TEST_CASE("a Llama writes its likeliest tokens until a stop or the end of its context") {
  const TinyLlama tiny;
  const Llama model = tiny.load();
  Ids text{3, 1};
  while (text.size() < 9)
    text.push_back(tiny.logits_by_definition(tensor(text))[-1].argmax().item<int64_t>());
  CHECK(model.generate({3, 1}, 100) == Ids(text.begin() + 2, text.end()));
  CHECK(model.generate({3, 1}, 100, 0, {text[2]}).empty());
}

TEST_CASE("the loss of a Llama counts only labels, and reaches the adapters with or without recomputation") {
  const TinyLlama tiny;
  const Tensor ids = tensor({{3, 1, 4}}), labels = tensor({{kNoLabel, 4, 7}});
  std::vector<Tensor> gradients;
  for (const bool recomputes : {false, true}) {
    manual_seed(1);
    const Llama model = tiny.load(config_with(), {.targets = {"v_proj"}, .recomputes = recomputes});
    CHECK(model.adapter().size() == 2);
    CHECK(model.adapter().contains("base_model.model.model.layers.0.self_attn.v_proj.lora_B.weight"));
    const Tensor loss = model.total_loss(ids, labels);
    CHECK(allclose(loss, cross_entropy(tiny.logits_by_definition(ids[0]), labels[0], {}, Reduction::Sum)));
    loss.backward();
    for (const auto& [name, parameter] : model.named_parameters()) {
      if (name.ends_with("lora_B.weight")) gradients.push_back(parameter.grad());
    }
  }
  CHECK(gradients[0].any().item<bool>());
  CHECK(equal(gradients[0], gradients[1]));
}

TEST_CASE("both spellings of the rotary settings give the same frequencies") {
  const std::string llama3 =
      R"("rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
                                "original_max_position_embeddings": 100})";
  const double kept = (10 / (2 * std::numbers::pi) - 1) / 3;
  const std::vector<std::pair<std::string, testing::Numbers>> cases{
      {R"("rope_theta": 100, "rope_scaling": null)", {1, 0.1}},
      {R"("rope_parameters": {"rope_theta": 100, "rope_type": "default"})", {1, 0.1}},
      {R"("rope_scaling": {"type": "linear", "factor": 2})", {0.5, 0.005}},
      {R"("rope_scaling": {)" + llama3, {1, 0.01 / 8}},
      {R"("rope_parameters": {"rope_theta": 100, )" + llama3, {1, 0.1 * (kept + (1 - kept) / 8)}}};
  for (const auto& [members, frequencies] : cases)
    CHECK(allclose(config_with(members).rotary.frequencies, tensor(frequencies)));
}

TEST_CASE("what a Llama does not implement is refused by name") {
  const std::vector<std::array<std::string, 2>> refusals{
      {R"("model_type": "gemma")", R"(model_type is "gemma", which is not implemented)"},
      {R"("architectures": ["LlamaForSequenceClassification"])", "LlamaForSequenceClassification"},
      {R"("hidden_act": "gelu")", "hidden_act"},
      {R"("rope_scaling": {"rope_type": "yarn"})", "yarn"},
      {R"("rope_parameters": {"mrope_section": [1]})", "rope_parameters.mrope_section"},
      {R"("partial_rotary_factor": 0.5)", "partial_rotary_factor"},
      {R"("rope_interleaved": true)", "rope_interleaved"},
      {R"("quantization_config": {})", "quantization_config"},
      {R"("sliding_window": 4)", "sliding_window of 4"},
      {R"("num_key_value_heads": 3)", "must divide"},
      {R"("mlp_bias": true)", "lack model.layers.0.mlp.gate_proj.bias"},
      {R"("intermediate_size": 7)", "gate_proj.weight has floats of shape [7, 8]"},
      {R"("tie_word_embeddings": true)", "lm_head.weight differs"}};
  TinyLlama tiny;
  for (const auto& [members, message] : refusals)
    CHECK_THROWS_WITH(tiny.load(config_with(members))(zeros({1, 5}, kInt64)), ContainsSubstring(message));
  CHECK_THROWS_WITH(tiny.load(config_with(), {.targets = {"c_attn"}}), ContainsSubstring("called c_attn"));
  tiny.weights["model.norm.bias"] = zeros(8);
  CHECK_THROWS_WITH(tiny.load(), ContainsSubstring("hold model.norm.bias"));
}
