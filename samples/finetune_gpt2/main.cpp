// Fine-tunes the published weights of distilbert/distilgpt2 on a text.
#include <cstdio>
#include <eagre/eagre.hpp>
#include <filesystem>

#include "common/command_line.hpp"
#include "common/metrics.hpp"
#include "finetune_gpt2/gpt2.hpp"
#include "language/tokenizer.hpp"

using namespace eagre;
using samples::Gpt2;

namespace {

constexpr double kDropout = 0.1;  // As in pretraining.
constexpr int64_t kMostTestPassages = 16;

struct Settings {
  std::string weights, data;
  std::string encoding = "UTF-8";
  std::string save = "gpt2-finetuned.safetensors";
  int64_t steps = 100;
  int64_t batch_size = 4;
  int64_t context = 128;
  double lr = 5e-5;
};

Tensor tokens_in(const Settings& settings) {
  if (settings.data.ends_with(".npy") || settings.data.ends_with(".npy.gz"))
    return io::read_npy(settings.data);
  const std::filesystem::path weights = settings.weights;
  const samples::Tokenizer tokenizer((is_directory(weights) ? weights : weights.parent_path()) /
                                     "tokenizer.json");
  return tensor(tokenizer.encode(io::read_text(settings.data, {.encoding = settings.encoding})));
}

Tensor read_tokens(const Settings& settings, int64_t vocabulary, int64_t fewest) {
  const std::string& path = settings.data;
  const Tensor stored = tokens_in(settings);
  if (stored.is_floating_point()) throw Error(path + ": expected token ids, which are integers, got floats");
  if (stored.numel() < fewest)
    throw Error(path + ": expected at least " + std::to_string(fewest) + " tokens, got " +
                std::to_string(stored.numel()) + "; try a shorter --context");
  Tensor ids = stored.flatten().to(kInt64);
  const Tensor unknown = ids[(ids < 0) | (ids >= vocabulary)];
  if (unknown.numel() > 0)
    throw Error(path + ": expected ids from 0 to " + std::to_string(vocabulary - 1) + ", got " +
                std::to_string(unknown[0].item<int64_t>()));
  return ids;
}

double test_loss(Gpt2& model, const Tensor& passages) {
  const NoGradGuard no_grad;
  model.eval();
  double total = 0;
  for (const Tensor& passage : passages.split(1)) total += model.loss(passage).item<double>();
  model.train();
  return total / static_cast<double>(passages.size(0));
}

void train(const Settings& settings) {
  if (settings.weights.empty() || settings.data.empty()) throw Error("give --weights and --data; see --help");
  // A missing folder would otherwise show only after the training.
  std::filesystem::create_directories(std::filesystem::absolute(settings.save).parent_path());
  Gpt2 model(settings.weights, kDropout);
  if (settings.context > model.longest_context())
    throw Error("--context: expected at most " + std::to_string(model.longest_context()));

  const int64_t length = settings.context + 1;
  const Tensor ids = read_tokens(settings, model.vocabulary(), 2 * length);
  const int64_t split = ids.size(0) - std::max(ids.size(0) / 10, length);
  const Tensor training = ids.slice(0, 0, split).unfold(0, length, 1);
  const Tensor held_out = ids.slice(0, split).unfold(0, length, length).slice(0, 0, kMostTestPassages);
  const double loss_before = test_loss(model, held_out);

  const std::vector<Tensor> parameters = model.parameters();
  optim::AdamW optimizer(parameters, {.lr = settings.lr});
  optim::WarmupCosineLR schedule(optimizer, settings.steps / 10, settings.steps);
  data::ProgressBar progress("step", settings.steps, {.unit = "steps"});
  for (int64_t step = 0; step < settings.steps; ++step) {
    optimizer.zero_grad();
    const Tensor loss = model.loss(training[randint(training.size(0), {settings.batch_size})]);
    loss.backward();
    optim::clip_grad_norm_(parameters, 1);
    optimizer.step();
    schedule.step();
    progress.advance(1, {{"loss", loss.item<double>()}});
    samples::log_scalar("train/loss", loss.item<double>());
  }
  progress.finish();

  io::save_weights(settings.save, model);
  std::printf("wrote %s\nheld-out loss: %.3f (before: %.3f)\n", settings.save.c_str(),
              test_loss(model, held_out), loss_before);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(
      argc, argv, "Fine-tunes a pretrained GPT-2 on your text.",
      {{"--weights", settings.weights, "The folder with model.safetensors and tokenizer.json of distilgpt2"},
       {"--data", settings.data, "Plain text, or a .npy file of token ids; its last tenth is held out"},
       {"--encoding", settings.encoding, "That of the text, such as UTF-16 or CP1252"},
       {"--save", settings.save, "Where to write the weights"},
       {"--steps", settings.steps, "Training steps"},
       {"--batch-size", settings.batch_size, "Passages in each step"},
       {"--context", settings.context, "Tokens in each passage"},
       {"--lr", settings.lr, "AdamW's highest learning rate"}},
      [&] { train(settings); });
}
