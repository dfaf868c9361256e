// GPT-2 (Radford et al., 2019), with the `state_dict` keys of transformers' `GPT2LMHeadModel`.
#pragma once

#include <eagre/eagre.hpp>

namespace samples {

using namespace eagre;

/// A linear layer whose weight is `[in, out]`, as in the published files.
struct Projection : nn::Module<Projection> {
  nn::Parameter weight, bias;

  Projection(int64_t in, int64_t out) : weight(zeros({in, out})), bias(zeros(out)) {}
  nn::Members members() override { return {{"weight", weight}, {"bias", bias}}; }
  Tensor forward(const Tensor& x) const { return linear(x, weight.t(), bias); }
};

struct Gpt2Block : nn::Module<Gpt2Block> {
  static constexpr int64_t kHeadWidth = 64;  ///< The same in every size of GPT-2.

  nn::LayerNorm ln_1, ln_2;
  Projection qkv, mix, widen, narrow;
  double drop;

  Gpt2Block(int64_t width, double dropout)
      : ln_1(width),
        ln_2(width),
        qkv(width, 3 * width),
        mix(width, width),
        widen(width, 4 * width),
        narrow(4 * width, width),
        drop(dropout) {}

  nn::Members members() override {
    return {{"ln_1", ln_1}, {"attn.c_attn", qkv}, {"attn.c_proj", mix},
            {"ln_2", ln_2}, {"mlp.c_fc", widen},  {"mlp.c_proj", narrow}};
  }

  Tensor forward(Tensor x) const {
    const std::vector<Tensor> parts = qkv(ln_1(x)).unflatten(2, {-1, kHeadWidth}).transpose(1, 2).chunk(3, 1);
    const Tensor attended = scaled_dot_product_attention(parts[0], parts[1], parts[2], {},
                                                         is_training() ? drop : 0, /*is_causal=*/true);
    x = x + dropout(mix(attended.transpose(1, 2).flatten(2)), drop, is_training());
    return x + dropout(narrow(gelu(widen(ln_2(x)), "tanh")), drop, is_training());
  }
};

class Gpt2 : public nn::Module<Gpt2> {
 public:
  /// Loads the weights in a Hugging Face `folder`. The sizes are the file's, so any GPT-2 will do.
  Gpt2(const std::string& folder, double dropout) : Gpt2(read(folder), dropout) {}

  nn::Members members() override {
    return {{"transformer.wte", tokens_},
            {"transformer.wpe", positions_},
            {"transformer.drop", dropout_},
            {"transformer.h", blocks_},
            {"transformer.ln_f", norm_}};
  }

  int64_t vocabulary() const { return tokens_.weight.size(0); }
  int64_t longest_context() const { return positions_.weight.size(0); }

  /// The scores of the next token, `[batch, length, vocabulary]`. The last layer is the table of tokens.
  Tensor forward(const Tensor& ids) const {
    Tensor x = dropout_(tokens_(ids) + positions_(arange(ids.size(1))));
    for (const Gpt2Block& block : blocks_) x = block(x);
    return linear(norm_(x), tokens_.weight);
  }

  /// The mean loss of predicting each token of `[batch, length]` but the first.
  Tensor loss(const Tensor& ids) const {
    return cross_entropy_loss((*this)(ids.slice(1, 0, -1)).flatten(0, 1), ids.slice(1, 1).flatten());
  }

 private:
  Gpt2(const StateDict& state, double dropout)
      : tokens_(table(state, "transformer.wte.weight")),
        positions_(table(state, "transformer.wpe.weight")),
        norm_(tokens_.weight.size(1)),
        dropout_(dropout) {
    while (state.contains("transformer.h." + std::to_string(blocks_.size()) + ".ln_1.weight"))
      blocks_.push_back({tokens_.weight.size(1), dropout});
    load_state_dict(state);
  }

  // Published files also hold causal masks or the tied last layer, and some lack the prefix.
  static StateDict read(const std::string& path) {
    StateDict state;
    for (const auto& [key, value] : io::read_weights(path)) {
      if (key.ends_with(".attn.bias") || key.ends_with(".attn.masked_bias") || key == "lm_head.weight")
        continue;
      state[key.starts_with("transformer.") ? key : "transformer." + key] = value;
    }
    return state;
  }

  static nn::Embedding table(const StateDict& state, const std::string& key) {
    if (!state.contains(key)) throw Error("these are not the weights of a GPT-2: there is no " + key);
    return {state.at(key).size(0), state.at(key).size(1)};
  }

  nn::Embedding tokens_, positions_;
  nn::ModuleList<Gpt2Block> blocks_;
  nn::LayerNorm norm_;
  nn::Dropout dropout_;
};

}  // namespace samples
