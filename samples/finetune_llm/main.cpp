// Fine-tunes a Llama-family model from its Hugging Face folder with LoRA, and has it write some text.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <eagre/eagre.hpp>
#include <sstream>

#include "common/command_line.hpp"
#include "common/metrics.hpp"
#include "finetune_llm/run_folder.hpp"

using namespace eagre;
using namespace samples;

namespace {

constexpr int64_t kUsualContext = 256;
// How much of a held-out text is the prompt, if the user gives none.
constexpr int64_t kOpeningTokens = 16;

struct Settings {
  std::string model, data, prompt, targets;
  std::string save = "adapter", encoding = "UTF-8";
  bool resume = false;
  int64_t steps = 100, save_every = 10, batch_size = 4, context = 0, tokens = 64;
  double lr = 3e-4, temperature = 0;
  LlamaOptions llama{.lora = {.alpha = 16}};
};

// Returns the settings with those filled in that follow from others.
Settings completed(Settings settings, const LlamaConfig& config) {
  const auto require = [](bool holds, const std::string& fault) {
    if (!holds) throw Error(fault);
  };
  const nn::LoraOptions& lora = settings.llama.lora;
  require(settings.lr > 0 && std::isfinite(settings.lr), "--lr: expected a positive number");
  require(lora.alpha > 0 && std::isfinite(lora.alpha), "--alpha: expected a positive number");
  require(lora.dropout >= 0 && lora.dropout < 1, "--dropout: expected a number from 0 to below 1");
  require(settings.temperature >= 0, "--temperature: expected 0 or more");
  if (settings.context == 0) settings.context = std::min(kUsualContext, config.longest_context);
  config.require_context(settings.context, "--context");
  if (settings.targets.empty()) return settings;
  settings.llama.targets.clear();
  Pattern(R"([,\s]+)").split(settings.targets, [&](std::string_view name, bool is_separator) {
    if (!is_separator) settings.llama.targets.emplace(name);
  });
  require(!settings.llama.targets.empty(), "--targets: expected names such as q_proj,v_proj");
  return settings;
}

// The rate is constant, so `--steps` is no part of it, and a run that has finished can be taken further.
std::string recipe_of(const Settings& settings, const LlamaConfig& config, const Llama& model,
                      const Corpus& corpus) {
  std::string targets;
  for (const std::string& target : settings.llama.targets) targets += (targets.empty() ? "" : ",") + target;
  const nn::LoraOptions& lora = settings.llama.lora;
  std::ostringstream recipe;
  recipe << "--model with a config.json of checksum " << config.checksum << '\n'
         << "--model with weights of checksum " << model.checksum() << '\n'
         << "--data with tokens of checksum " << corpus.checksum << '\n'
         << "--batch-size " << settings.batch_size << '\n'
         << "--context " << settings.context << '\n'
         << "--lr " << exactly(settings.lr) << '\n'
         << "--rank " << lora.rank << '\n'
         << "--alpha " << exactly(lora.alpha) << '\n'
         << "--dropout " << exactly(lora.dropout) << '\n'
         << "--targets " << targets << '\n'
         << "--float32 " << (model.dtype() == kFloat32 ? "on" : "off") << '\n'
         << "--seed " << initial_seed() << '\n';
  return recipe.str();
}

// The user's, or else the beginning of what is held out.
Ids prompt_of(const Settings& settings, const Dialect& dialect, const Corpus& corpus) {
  if (!settings.prompt.empty()) {
    return corpus.has_conversations ? dialect.converse({{"user", settings.prompt}}, /*asks=*/true)
                                    : dialect.begin(settings.prompt);
  }
  const auto& [ids, labels] = corpus.held_out[0];
  const int64_t given =
      std::ranges::find_if(labels, [](int64_t id) { return id != kNoLabel; }) - labels.begin();
  return {ids.begin(),
          ids.begin() + (given > 0 ? given + 1 : std::min(kOpeningTokens, std::ssize(ids) / 2 + 1))};
}

double held_out_loss(Llama& model, const Corpus& corpus) {
  const NoGradGuard no_grad;
  model.eval();
  double total = 0, count = 0;
  for (const Passage& passage : corpus.held_out) {
    const auto [ids, labels] = batch_of({passage});
    total += model.total_loss(ids, labels).item<double>();
    count += (labels != kNoLabel).sum().item<double>();
  }
  return total / count;
}

volatile std::sig_atomic_t is_stopping = 0;

/// While it lives, a first Ctrl-C or SIGTERM only sets `is_stopping`.
struct GentleStop {
  GentleStop() {
    handle([](int /*signal*/) {
      is_stopping = 1;
      handle(SIG_DFL);
    });
  }
  ~GentleStop() { handle(SIG_DFL); }

  static void handle(void (*handler)(int)) {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, handler);
  }
};

struct Passages {
  int64_t size() const { return std::ssize(*all); }
  Passage get(int64_t index) const { return (*all)[index]; }

  const std::vector<Passage>* all;
};

// Returns the mean loss of a token.
double take_step(const Llama& model, optim::AdamW& optimizer, const Tensor& ids, const Tensor& labels) {
  const Tensor loss = model.total_loss(ids, labels) / (labels != kNoLabel).sum();
  loss.backward();
  if (!std::isfinite(optim::clip_grad_norm_(model.parameters(), 1).item<double>()))
    throw Error("the gradient is not finite, so the run ends at its last checkpoint; try a lower --lr");
  optimizer.step();
  optimizer.zero_grad();
  return loss.item<double>();
}

// Returns the held-out loss from before the first step.
double train(const Settings& settings, Llama& model, const Corpus& corpus, const RunFolder& folder,
             const std::string& recipe) {
  std::vector<Tensor> trained = model.parameters();
  std::erase_if(trained, [](const Tensor& parameter) { return !parameter.requires_grad(); });
  optim::AdamW optimizer(trained, {.lr = settings.lr, .weight_decay = 0});
  data::DataLoader loader(Passages{&corpus.training}, {.batch_size = settings.batch_size, .shuffle = true},
                          batch_of);
  Adapter adapter(model);
  Tensor recipe_bytes = tensor(std::vector<uint8_t>(recipe.begin(), recipe.end()));
  int64_t step = 0;
  int threads = get_num_threads();
  double loss_before = 0;
  const io::Checkpoint checkpoint{{"recipe", recipe_bytes},    {"adapter", adapter}, {"optimizer", optimizer},
                                  {"loader", loader},          {"step", step},       {"threads", threads},
                                  {"loss_before", loss_before}};
  if (settings.resume) {
    folder.require_same_run(recipe);
    checkpoint.load(folder.checkpoint());
    if (step > settings.steps) throw Error("--steps: the run has already taken " + std::to_string(step));
    std::printf("resuming after step %s\n", std::to_string(step).c_str());
    if (const int before = std::exchange(threads, get_num_threads()); before != threads)
      std::printf("the run began with --threads %d, so its sums may now round differently\n", before);
  } else {
    loss_before = held_out_loss(model, corpus);
  }
  std::printf("held-out loss before training: %.4f\n", loss_before);

  model.train();
  const GentleStop gentle_stop;
  std::optional<data::ProgressBar> progress;  // One for each checkpoint, so that a log gets a line for each.
  while (step < settings.steps) {
    for (const auto& [ids, labels] : loader) {
      if (!progress)
        progress.emplace("step", settings.steps, data::ProgressOptions{.unit = "steps", .initial = step});
      const double loss = take_step(model, optimizer, ids, labels);
      progress->advance(1, {{"loss", loss}});
      log_scalar("train/loss", loss, step++);
      const bool stops = is_stopping != 0;
      if (step % settings.save_every != 0 && step < settings.steps && !stops) continue;
      progress.reset();
      checkpoint.save(folder.checkpoint());
      if (step == settings.steps) break;
      if (stops) throw Error("stopped after step " + std::to_string(step) + "; go on with --resume");
    }
  }
  folder.save(adapter, settings.llama, recipe);
  return loss_before;
}

void write(const Settings& settings, const Llama& model, const Dialect& dialect, const Ids& prompt) {
  const auto start = std::chrono::steady_clock::now();
  const Ids written = model.generate(prompt, settings.tokens, settings.temperature, dialect.stops);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("--- prompt\n%s\n--- %zu tokens, in %.1f s\n%s\n---\n",
              dialect.tokenizer.decode(prompt).c_str(), written.size(), taken.count(),
              dialect.tokenizer.decode(written).c_str());
}

void fine_tune(const Settings& given) {
  if (given.model.empty() || given.data.empty()) throw Error("give --model and --data; see --help");
  const LlamaConfig config(Json::read(given.model + "/config.json"));
  const Settings settings = completed(given, config);
  const Dialect dialect(settings.model);
  const Corpus corpus(settings.data, settings.encoding, dialect, settings.context);
  const Ids prompt = prompt_of(settings, dialect, corpus);
  if (prompt.empty()) throw Error("--prompt: it has no tokens");
  config.require_context(std::ssize(prompt), "--prompt");
  if (const int64_t id = std::max(corpus.largest_id, std::ranges::max(prompt)); id >= config.vocabulary)
    throw Error("the text has the token " + std::to_string(id) + ", which is beyond the model's vocab_size");

  const RunFolder folder(settings.save, settings.model, settings.resume);
  Llama model(config, settings.model, settings.llama);
  std::printf("%s in %s; %zu passages to train on, and %zu held out\n", config.architecture.c_str(),
              model.dtype() == kFloat32 ? "float32" : "bfloat16", corpus.training.size(),
              corpus.held_out.size());
  if (corpus.long_rows > 0)
    std::printf("%s rows are longer than --context, and are cut into parts\n",
                std::to_string(corpus.long_rows).c_str());

  const double loss_before =
      train(settings, model, corpus, folder, recipe_of(settings, config, model, corpus));
  std::printf("wrote the adapter to %s\n", settings.save.c_str());
  const double loss_after = held_out_loss(model, corpus);
  write(settings, model, dialect, prompt);
  std::printf("held-out loss: %.4f (before: %.4f)\n", loss_after, loss_before);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return run(
      argc, argv, "Fine-tunes a Llama, Mistral, Qwen2 or Qwen3 on your text, with LoRA.",
      {{"--model", settings.model, "The folder with config.json, tokenizer.json and the weights"},
       {"--data", settings.data, "Plain text, or JSON Lines with text, prompt and completion, or messages"},
       {"--encoding", settings.encoding, "That of --data, such as UTF-16 or CP1252"},
       {"--save", settings.save, "The folder for the adapter and the checkpoint"},
       {"--resume", settings.resume, "Go on from the checkpoint in that folder, with the same options"},
       {"--steps", settings.steps, "Training steps in all; a resumed run may ask for more"},
       {"--save-every", settings.save_every, "Steps between checkpoints"},
       {"--batch-size", settings.batch_size, "Passages in each step"},
       {"--context", settings.context,
        "The most tokens in a passage; by default 256, if the model takes them"},
       {"--lr", settings.lr, "AdamW's learning rate"},
       {"--rank", settings.llama.lora.rank, "The rank of the adapters"},
       {"--alpha", settings.llama.lora.alpha, "The adapters are scaled by alpha / rank"},
       {"--dropout", settings.llama.lora.dropout, "Of the inputs of the adapters"},
       {"--targets", settings.targets,
        "The projections to adapt, such as q_proj,v_proj; all seven by default"},
       {"--float32", settings.llama.widens, "Widen bfloat16 weights, which doubles their memory"},
       {"--recompute", settings.llama.recomputes, "Save memory by running each layer again in backward"},
       {"--prompt", settings.prompt,
        "What the model continues or answers at the end; held-out text by default"},
       {"--tokens", settings.tokens, "The most tokens that it writes"},
       {"--temperature", settings.temperature,
        "How freely it chooses them; by default it takes the likeliest"}},
      [&] { fine_tune(settings); });
}
