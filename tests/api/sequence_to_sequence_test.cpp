// An encoder and a decoder with attention learn to reverse sequences of different lengths, in padded batches.
#include <eagre/eagre.hpp>

#include "support/catch.hpp"

using namespace eagre;
using namespace eagre::indexing;

namespace {

constexpr int64_t kPad = 0, kStart = 1, kEnd = 2, kFirstLetter = 3, kTokens = 11;
constexpr int64_t kLongest = 7, kWidth = 32;

struct Reversals {
  int64_t count;

  int64_t size() const { return count; }
  static std::pair<Tensor, Tensor> get(int64_t index) {
    const Tensor letters = randint(kFirstLetter, kTokens, {1 + index % kLongest});
    return {letters, cat({letters.flip(0), tensor({kEnd})})};
  }
};

std::pair<Tensor, Tensor> pad_both(const std::vector<std::pair<Tensor, Tensor>>& examples) {
  std::vector<Tensor> sources, targets;
  for (const auto& [source, target] : examples) {
    sources.push_back(source);
    targets.push_back(target);
  }
  return {data::pad_sequence(sources, /*batch_first=*/true, kPad),
          data::pad_sequence(targets, /*batch_first=*/true, kPad)};
}

struct Translator : nn::Module<Translator> {
  nn::Embedding tokens{kTokens, kWidth, {.padding_idx = kPad}};
  nn::GRU encoder{kWidth, kWidth / 2, {.batch_first = true, .bidirectional = true}};
  nn::LSTMCell decoder{2 * kWidth, kWidth};
  nn::MultiheadAttention attention{kWidth, 2, {.batch_first = true}};
  nn::Linear head{2 * kWidth, kTokens};

  nn::Members members() override {
    return {{"tokens", tokens},
            {"encoder", encoder},
            {"decoder", decoder},
            {"attention", attention},
            {"head", head}};
  }

  // Scores of shape `[batch, steps, tokens]`. Without a `target`, the decoder reads its own guesses.
  Tensor forward(const Tensor& source, const Tensor& target = {}) const {
    const Tensor padding = source == kPad;
    const auto [memory, last] = encoder(tokens(source), {}, (~padding).sum(1));
    Tensor context = cat({last[0], last[1]}, 1), previous = full(source.size(0), kStart);
    nn::LSTMState state;
    std::vector<Tensor> scores;
    for (int64_t step = 0; step <= source.size(1); ++step) {
      state = decoder(cat({tokens(previous), context}, 1), state);
      const auto [attended, weights] =
          attention(state.h.unsqueeze(1), memory, memory, {.key_padding_mask = padding});
      context = attended.squeeze(1);
      scores.push_back(head(cat({state.h, context}, 1)));
      previous = target.defined() ? target.index({Slice(), step}) : scores.back().argmax(1);
    }
    return stack(scores, 1);
  }
};

}  // namespace

TEST_CASE("a sequence-to-sequence model learns to reverse, and ignores padding") {
  manual_seed(0);
  Translator model;
  data::DataLoader loader(Reversals{14400}, {.batch_size = 32, .shuffle = true, .num_workers = 1}, pad_both);
  optim::AdamW optimizer(model.parameters(), {.lr = 2e-2});
  optim::WarmupCosineLR schedule(optimizer, 10, loader.size());
  const nn::CrossEntropyLoss criterion({.ignore_index = kPad});
  for (const auto& [source, target] : loader) {
    optimizer.zero_grad();
    criterion(model(source, target).transpose(1, 2), target).backward();
    optim::clip_grad_norm_(model.parameters(), 1);
    optimizer.step();
    schedule.step();
  }

  const NoGradGuard no_grad;
  model.eval();
  for (const auto& [source, target] : data::DataLoader(Reversals{200}, {.batch_size = 200}, pad_both)) {
    const Tensor scores = model(source);
    const Tensor is_right = ((scores.argmax(2) == target) | (target == kPad)).all(1);
    CHECK(is_right.to(kFloat32).mean().item<double>() > 0.9);

    const Tensor unpadded = source[2][source[2] != kPad];
    CHECK(allclose(model(unpadded.unsqueeze(0))[0], scores.index({2, Slice(None, unpadded.size(0) + 1)}),
                   1e-3, 1e-3));
  }
}
