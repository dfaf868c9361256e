// Trains a convolutional network to tell ten kinds of clothing apart.
#include <cstdio>
#include <eagre/eagre.hpp>

#include "common/command_line.hpp"
#include "common/fashion_classifier.hpp"
#include "common/metrics.hpp"
#include "common/onnx_file.hpp"

using namespace eagre;

namespace {

struct Settings {
  std::string data = samples::kFashionSubset;
  int64_t epochs = 5;
  int64_t batch_size = 64;
  double lr = 1e-3;
  bool bf16 = false;
  std::string save, resume, onnx;
};

double accuracy(const samples::FashionNet& model, const data::TensorDataset<2>& test_set) {
  const NoGradGuard no_grad;
  double correct = 0;
  for (const auto& [images, labels] : data::DataLoader(test_set, {.batch_size = 100}))
    correct += (model(images).argmax(1) == labels).sum().item<double>();
  return correct / static_cast<double>(test_set.size());
}

Tensor loss_of(const samples::FashionNet& model, const Tensor& images, const Tensor& labels, bool bf16) {
  const AutocastGuard autocast(kBFloat16, bf16);
  return cross_entropy_loss(model(images), labels);
}

void train(const Settings& settings) {
  samples::check_onnx_path(settings.onnx);
  const auto train_set = samples::standardised(data::FashionMNIST(settings.data));
  const auto test_set = samples::standardised(data::FashionMNIST(settings.data, {.train = false}));
  data::DataLoader loader(train_set, {.batch_size = settings.batch_size, .shuffle = true});

  samples::FashionNet model;
  optim::Adam optimizer(model.parameters(), {.lr = settings.lr});
  const io::Checkpoint checkpoint{{"model", model}, {"optimizer", optimizer}, {"loader", loader}};
  if (!settings.resume.empty()) checkpoint.load(settings.resume);

  while (loader.epoch() < settings.epochs) {
    data::ProgressBar progress("epoch " + std::to_string(loader.epoch() + 1), train_set.size(),
                               {.unit = "images"});
    int64_t step = loader.epoch() * loader.size();
    for (const auto& [images, labels] : loader) {
      optimizer.zero_grad();
      const Tensor loss = loss_of(model, images, labels, settings.bf16);
      loss.backward();
      optimizer.step();
      progress.advance(images.size(0), {{"loss", loss.item<double>()}});
      samples::log_scalar("train/loss", loss.item<double>(), ++step);
    }
    progress.finish();
    samples::log_parameters(model, step);
    if (!settings.save.empty()) checkpoint.save(settings.save);
  }

  model.eval();
  samples::save_onnx(settings.onnx, model, std::cref(model), zeros({1, 1, 28, 28}), "images");
  const double score = accuracy(model, test_set);
  samples::log_scalar("test/accuracy", score, loader.epoch() * loader.size());
  std::printf("test accuracy: %.1f%%\n", 100 * score);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(argc, argv, "Trains a convolutional network on Fashion-MNIST.",
                      {{"--data", settings.data, "A folder with the four IDX files, plain or gzipped"},
                       {"--epochs", settings.epochs, "Passes over the training set, resumed ones included"},
                       {"--batch-size", settings.batch_size, "Images in each step"},
                       {"--lr", settings.lr, "Adam's learning rate; a resumed run keeps its own"},
                       {"--bf16", settings.bf16, "Train in mixed precision, with products in bfloat16"},
                       {"--onnx", settings.onnx, "Export the trained network to this ONNX file"},
                       {"--save", settings.save, "Write a checkpoint to this file after each epoch"},
                       {"--resume", settings.resume, "Continue from this checkpoint"}},
                      [&] { train(settings); });
}
