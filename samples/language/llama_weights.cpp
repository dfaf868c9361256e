#include "language/llama_weights.hpp"

#include <zlib.h>

#include <algorithm>
#include <sstream>

#include "eagre/io/weights.hpp"
#include "eagre/ops.hpp"
#include "eagre/print.hpp"
#include "eagre/runtime.hpp"

namespace samples {

using namespace eagre;

LlamaWeights::LlamaWeights(const LlamaConfig& config, std::string folder, LlamaOptions chosen)
    : options(std::move(chosen)),
      folder_(std::move(folder)),
      eps_(config.eps),
      tensors_(io::read_weights(folder_)),
      unused_targets_(options.targets) {
  if (!tensors_.unreadable.empty()) throw Error(tensors_.unreadable.begin()->second);
  // Old files hold these, although they follow from config.json.
  std::erase_if(tensors_, [](const auto& entry) { return entry.first.ends_with(".rotary_emb.inv_freq"); });
  if (config.ties_head) merge_tied_tables();
  // Gradients in float16 would underflow, so such weights are widened.
  const auto fits = [](const auto& entry) {
    return entry.second.dim() < 2 || entry.second.dtype() == kBFloat16;
  };
  if (!options.widens && std::ranges::all_of(tensors_, fits)) dtype = kBFloat16;
}

// A file may hold a tied table under either name, or under both.
void LlamaWeights::merge_tied_tables() {
  const auto head = tensors_.extract("lm_head.weight");
  if (head.empty()) return;
  const auto [tokens, is_new] = tensors_.try_emplace("model.embed_tokens.weight", head.mapped());
  if (!is_new && !equal(tokens->second, head.mapped()))
    fail("lm_head.weight differs from model.embed_tokens.weight, although tie_word_embeddings is true");
}

nn::Parameter LlamaWeights::take(const std::string& key, IntArrayRef sizes, Dtype wanted) {
  auto entry = tensors_.extract(key);
  if (entry.empty()) fail("the weights lack " + key + ", which config.json implies");
  const Tensor& stored = entry.mapped();
  if (!stored.is_floating_point() || stored.sizes() != sizes) {
    std::ostringstream cause;
    cause << "config.json implies that " << key << " has floats of shape " << sizes << ", but it has "
          << stored.dtype() << " of shape " << stored.sizes();
    fail(cause.str());
  }
  checksum = crc32_z(checksum, static_cast<const Bytef*>(stored.transient_data()), stored.nbytes());
  nn::Parameter parameter(stored.to(wanted), /*trainable=*/false);
  entry = {};
  empty_cache();  // The memory of a tensor that was converted goes back at once.
  return parameter;
}

nn::Parameter LlamaWeights::table(const std::string& name, int64_t rows, int64_t columns) {
  return take(name + ".weight", {rows, columns}, dtype);
}

nn::RMSNorm LlamaWeights::norm(const std::string& name, int64_t width) {
  const nn::Parameter weight = take(name + ".weight", width, kFloat32);
  nn::RMSNorm layer(width, {.eps = eps_});
  layer.weight = weight;
  return layer;
}

nn::AnyModule LlamaWeights::projection(const std::string& name, int64_t in, int64_t out, bool has_bias) {
  nn::Linear layer(0, 0, {.bias = false});
  layer.weight = table(name, out, in);
  if (has_bias) layer.bias = take(name + ".bias", out, dtype);
  const std::string kind = name.substr(name.rfind('.') + 1);
  if (!options.targets.contains(kind)) return layer;
  unused_targets_.erase(kind);
  return nn::LoraLinear(layer, options.lora);
}

void LlamaWeights::finish() const {
  if (!tensors_.empty())
    fail("the weights hold " + tensors_.begin()->first + ", for which the model of config.json has no place");
  if (!unused_targets_.empty()) fail("the layers have no projection called " + *unused_targets_.begin());
}

void LlamaWeights::fail(const std::string& cause) const { throw Error(folder_ + ": " + cause); }

}  // namespace samples
