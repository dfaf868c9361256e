// Trains a small network to predict one column of a CSV file from the others.
#include <cstdio>
#include <eagre/eagre.hpp>

#include "common/command_line.hpp"
#include "common/metrics.hpp"
#include "tabular/problem.hpp"

using namespace eagre;

namespace {

struct Settings {
  tabular::Source source;
  int64_t epochs = 40;
  int64_t batch_size = 32;
  int64_t hidden = 64;
  double lr = 3e-3;
};

// Beside the model's score stands that of always guessing the commonest class, or the mean.
void report(const tabular::Problem& problem, const Tensor& predictions) {
  const Tensor& truth = problem.test.targets;
  if (problem.classes > 0) {
    const auto accuracy = [&](const Tensor& guesses) {
      return 100 * (guesses == truth).mean(kFloat64).item<double>();
    };
    std::printf("test accuracy: %.1f%% (always guessing the commonest class: %.1f%%)\n",
                accuracy(predictions.argmax(1)), accuracy(bincount(problem.train.targets).argmax()));
  } else {
    const auto error = [&](const Tensor& guesses) {
      return problem.target_scale * mse_loss(guesses, truth).sqrt().item<double>();
    };
    std::printf("test RMS error: %.4g (always guessing the mean: %.4g)\n", error(predictions),
                error(zeros_like(truth)));
  }
}

void train(const Settings& settings) {
  const tabular::Problem problem = tabular::load_problem(settings.source);
  const data::TensorDataset train_set(problem.train.features, problem.train.targets);
  data::DataLoader loader(train_set, {.batch_size = settings.batch_size, .shuffle = true});

  nn::Sequential model(nn::Linear(problem.train.features.size(1), settings.hidden), nn::ReLU(),
                       nn::Linear(settings.hidden, settings.hidden), nn::ReLU(),
                       nn::Linear(settings.hidden, std::max<int64_t>(problem.classes, 1)));
  optim::AdamW optimizer(model.parameters(), {.lr = settings.lr});

  data::ProgressBar progress("training", settings.epochs * train_set.size(), {.unit = "rows"});
  while (loader.epoch() < settings.epochs) {
    for (const auto& [features, targets] : loader) {
      optimizer.zero_grad();
      const Tensor predictions = model(features);
      const Tensor loss =
          problem.classes > 0 ? cross_entropy_loss(predictions, targets) : mse_loss(predictions, targets);
      loss.backward();
      optimizer.step();
      progress.advance(features.size(0), {{"loss", loss.item<double>()}});
      samples::log_scalar("train/loss", loss.item<double>());
    }
  }
  progress.finish();

  const NoGradGuard no_grad;
  report(problem, model(problem.test.features));
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  tabular::Source& source = settings.source;
  return samples::run(
      argc, argv, "Learns one column of a CSV file from the others, and tests itself on a fifth of the rows.",
      {{"--data", source.path, "A CSV file; the Palmer penguins by default"},
       {"--target", source.target, "The column to predict; the penguins' species by default"},
       {"--ignore", source.ignored_columns, "Columns to leave out, with commas between them"},
       {"--text-columns", source.text_columns, "Columns that hold labels, even if they look like numbers"},
       {"--skip-incomplete", source.skips_incomplete, "Leave out the rows that lack a value"},
       {"--encoding", source.encoding, "The file's encoding, such as UTF-16 or CP1252"},
       {"--no-quotes", source.has_plain_quotes, "Take quotes as part of the text"},
       {"--separator", source.separator, "The character between cells, if the file does not show it"},
       {"--decimal", source.decimal, "The decimal mark, if the file does not show it"},
       {"--header", source.header,
        "yes or no: whether a row names the columns, if the file does not show it"},
       {"--skip-lines", source.skip_lines, "Lines at the top of the file to pass over"},
       {"--epochs", settings.epochs, "Passes over the training rows"},
       {"--batch-size", settings.batch_size, "Rows in each step"},
       {"--hidden", settings.hidden, "The width of the two hidden layers"},
       {"--lr", settings.lr, "AdamW's learning rate"}},
      [&] { train(settings); });
}
