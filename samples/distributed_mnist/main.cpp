// fashion_mnist on several MPI ranks, each of which takes a share of every batch.
#include <cstdio>
#include <eagre/distributed.hpp>
#include <eagre/eagre.hpp>

#include "common/command_line.hpp"
#include "common/fashion_classifier.hpp"
#include "common/metrics.hpp"

using namespace eagre;

namespace {

struct Settings {
  std::string data = samples::kFashionSubset;
  int64_t epochs = 5;
  int64_t batch_size = 64;
  double lr = 1e-3;
  std::string save, resume;
};

double accuracy(const samples::FashionNet& model, const data::TensorDataset<2>& test_set) {
  const NoGradGuard no_grad;
  const Tensor correct = zeros({}, kInt64);
  for (const auto& [images, labels] : data::DataLoader(test_set, distributed::sharded({.batch_size = 100})))
    correct += (model(images).argmax(1) == labels).sum();
  return distributed::all_reduce(correct).item<double>() / static_cast<double>(test_set.size());
}

void train(const Settings& settings) {
  const bool reports = distributed::rank() == 0;
  const auto train_set = samples::standardised(data::FashionMNIST(settings.data));
  const auto test_set = samples::standardised(data::FashionMNIST(settings.data, {.train = false}));
  data::DataLoader loader(train_set,
                          distributed::sharded({.batch_size = settings.batch_size, .shuffle = true}));

  samples::FashionNet model;
  distributed::DataParallel parallel(model);
  optim::Adam optimizer(model.parameters(), {.lr = settings.lr});
  const io::Checkpoint checkpoint{{"model", model}, {"optimizer", optimizer}, {"loader", loader}};
  if (!settings.resume.empty()) distributed::load_checkpoint(settings.resume, checkpoint);
  if (reports) std::printf("ranks: %d, threads for each: %d\n", distributed::world_size(), get_num_threads());

  while (loader.epoch() < settings.epochs) {
    double loss_sum = 0, examples = 0;
    int64_t steps = loader.epoch() * loader.size();
    for (const auto& [images, labels] : loader) {
      optimizer.zero_grad();
      const Tensor loss = cross_entropy_loss(model(images), labels);
      const distributed::StepSummary step = parallel.backward(loss, images.size(0));
      optimizer.step();
      loss_sum += step.loss * step.weight;
      examples += step.weight;
      if (reports) samples::log_scalar("train/loss", step.loss, ++steps);
    }
    // No progress bar: under mpirun the output looks like a terminal even when it goes to a file.
    if (reports) std::printf("epoch %ld  loss %.4f\n", loader.epoch(), loss_sum / examples);
    if (!settings.save.empty()) distributed::save_checkpoint(settings.save, checkpoint);
  }

  model.eval();
  const double test_accuracy = accuracy(model, test_set);
  if (!reports) return;
  samples::log_scalar("test/accuracy", test_accuracy, loader.epoch() * loader.size());
  std::printf("test accuracy: %.1f%%\n", 100 * test_accuracy);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(
      argc, argv,
      "Trains a convolutional network on Fashion-MNIST, on the ranks that mpirun or srun "
      "starts, or `scripts/run distributed_mnist --ranks N`. Ranks on one host share --threads.",
      {{"--data", settings.data, "A folder with the four IDX files, plain or gzipped"},
       {"--epochs", settings.epochs, "Passes over the training set, resumed ones included"},
       {"--batch-size", settings.batch_size, "Images in each step, over all ranks"},
       {"--lr", settings.lr, "Adam's learning rate; a resumed run keeps its own"},
       {"--save", settings.save, "Write a checkpoint to this file after each epoch"},
       {"--resume", settings.resume, "Continue from this checkpoint, of any number of ranks"}},
      [&] { distributed::run([&] { train(settings); }); });
}
