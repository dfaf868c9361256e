// A small GPT learns to predict the next character of a text, and then writes some of its own.
#include <cstdio>
#include <eagre/eagre.hpp>

#include "char_gpt/text.hpp"
#include "common/command_line.hpp"
#include "common/metrics.hpp"

using namespace eagre;

namespace {

constexpr int64_t kContext = 64, kWidth = 96, kHeads = 4, kLayers = 2;
constexpr int64_t kBatchSize = 16;
constexpr int64_t kStepsPerReport = 250;

struct Settings {
  std::string data = EAGRE_SAMPLE_DATA "/opticks/opticks.txt";
  int64_t steps = 1500;
  int64_t length = 400;
  double temperature = 0.7;
};

struct Block : nn::Module<Block> {
  nn::LayerNorm norm1{kWidth}, norm2{kWidth};
  nn::Linear qkv{kWidth, 3 * kWidth}, projection{kWidth, kWidth};
  nn::Sequential mlp{nn::Linear(kWidth, 4 * kWidth), nn::GELU(), nn::Linear(4 * kWidth, kWidth)};

  nn::Members members() override {
    return {{"norm1", norm1}, {"qkv", qkv}, {"projection", projection}, {"norm2", norm2}, {"mlp", mlp}};
  }

  Tensor forward(Tensor x) const {
    const std::vector<Tensor> parts =
        qkv(norm1(x)).unflatten(2, {3 * kHeads, -1}).transpose(1, 2).chunk(3, 1);
    const Tensor mixed =
        scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, /*is_causal=*/true);
    x = x + projection(mixed.transpose(1, 2).flatten(2));
    return x + mlp(norm2(x));
  }
};

struct Gpt : nn::Module<Gpt> {
  nn::Embedding tokens, positions{kContext, kWidth};
  nn::ModuleList<Block> blocks{kLayers};
  nn::LayerNorm norm{kWidth};
  nn::Linear head;

  explicit Gpt(int64_t vocabulary) : tokens(vocabulary, kWidth), head(kWidth, vocabulary, {.bias = false}) {
    nn::init::normal_(tokens.weight, 0, 0.05);
    nn::init::normal_(positions.weight, 0, 0.05);
    head.weight = tokens.weight;
  }

  nn::Members members() override {
    return {{"tokens", tokens}, {"positions", positions}, {"blocks", blocks}, {"norm", norm}, {"head", head}};
  }

  Tensor forward(const Tensor& codes) const {
    Tensor x = tokens(codes) + positions(arange(codes.size(1)));
    for (const Block& block : blocks) x = block(x);
    return head(norm(x));
  }
};

// The loss on a batch of random passages.
Tensor loss_on(const Gpt& model, const Tensor& codes) {
  const Tensor passages = codes[randint(codes.size(0) - kContext, {kBatchSize, 1}) + arange(kContext + 1)];
  return cross_entropy_loss(model(passages.slice(1, 0, -1)).flatten(0, 1), passages.slice(1, 1).flatten());
}

void write_and_test(const Gpt& model, const Text& text, const Tensor& held_out, const Settings& settings) {
  const NoGradGuard no_grad;
  Tensor context = held_out.slice(0, 0, kContext);
  for (int64_t i = 0; i < settings.length; ++i) {
    const Tensor scores = model(context.unsqueeze(0))[0][-1] / settings.temperature;
    const Tensor next = distributions::Categorical({.logits = scores}).sample(1);
    std::fputs(text.characters[next.item<int64_t>()].c_str(), stdout);
    context = cat({context.slice(0, 1), next});
  }

  constexpr int kTestBatches = 20;
  double loss = 0;
  for (int i = 0; i < kTestBatches; ++i) loss += loss_on(model, held_out).item<double>() / kTestBatches;
  const auto by_frequency =
      distributions::Categorical({.probs = text.codes.bincount().to(kFloat64)}).entropy().item<double>();
  std::printf("\n\nvalidation loss: %.2f (guessing by letter frequency gives %.2f)\n", loss, by_frequency);
}

void train(const Settings& settings) {
  if (!(settings.temperature > 0)) throw Error("--temperature: expected a positive number");
  const Text text(settings.data);
  const int64_t size = text.codes.size(0), split = size - std::max(size / 10, kContext + 1);
  if (split <= kContext)
    throw Error(settings.data + ": expected at least " + std::to_string(2 * kContext + 2) +
                " characters, got " + std::to_string(size));
  const Tensor training = text.codes.slice(0, 0, split);

  const Gpt model(std::ssize(text.characters));
  const std::vector<Tensor> parameters = model.parameters();
  optim::AdamW optimizer(parameters, {.lr = 5e-3, .betas = {0.9, 0.99}, .weight_decay = 0.1});
  optim::WarmupCosineLR schedule(optimizer, settings.steps / 20, settings.steps);

  for (int64_t done = 0; done < settings.steps; done += kStepsPerReport) {
    const int64_t steps = std::min(kStepsPerReport, settings.steps - done);
    data::ProgressBar progress("step", done + steps, {.unit = "steps", .initial = done});
    for (int64_t step = 0; step < steps; ++step) {
      optimizer.zero_grad();
      const Tensor loss = loss_on(model, training);
      loss.backward();
      optim::clip_grad_norm_(parameters, 1);
      optimizer.step();
      schedule.step();
      progress.advance(1, {{"loss", loss.item<double>()}});
      samples::log_scalar("train/loss", loss.item<double>());
    }
    samples::log_parameters(model, done + steps);
  }
  write_and_test(model, text, text.codes.slice(0, split), settings);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(argc, argv, "Trains a small GPT on the characters of a text, and writes more of it.",
                      {{"--data", settings.data, "Any text file; its last tenth is held out"},
                       {"--steps", settings.steps, "Training steps"},
                       {"--length", settings.length, "Characters to write"},
                       {"--temperature", settings.temperature, "Higher values write more adventurously"}},
                      [&] { train(settings); });
}
