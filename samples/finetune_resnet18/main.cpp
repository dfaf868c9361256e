// Fine-tunes the published weights of timm/resnet18.a1_in1k on a folder of images for each class.
#include <algorithm>
#include <cstdio>
#include <eagre/eagre.hpp>
#include <filesystem>

#include "common/command_line.hpp"
#include "common/metrics.hpp"
#include "common/onnx_file.hpp"
#include "finetune_resnet18/resnet.hpp"

using namespace eagre;
using samples::ResNet18;

namespace {

// The new last layer has everything to learn, and the others little.
constexpr double kHeadRateFactor = 10;
// The part of the shorter side that the published weights were evaluated on.
constexpr double kCropFraction = 0.95;
constexpr int64_t kHeldOutEvery = 5;

struct Settings {
  std::string weights, data, onnx;
  std::string save = "resnet18-finetuned.safetensors";
  int64_t epochs = 3;
  int64_t batch_size = 16;
  int64_t size = 224;
  double lr = 3e-4;
};

// The images to train on, and those to hold out, which have their share of every class.
auto split(const data::ImageFolder& folder) {
  std::vector<int64_t> counts(folder.classes().size()), training, held_out;
  for (int64_t i = 0; i < folder.size(); ++i)
    (counts[folder.samples()[i].second]++ % kHeldOutEvery == 0 ? held_out : training).push_back(i);
  if (counts.size() < 2 || std::ranges::min(counts) < 2)
    throw Error("expected at least 2 classes, with at least 2 images each");
  return std::pair(data::Subset(folder, training), data::Subset(folder, held_out));
}

// As for a network that was trained on ImageNet.
data::Compose preparation(int64_t side) {
  return {data::Resize(static_cast<int64_t>(static_cast<double>(side) / kCropFraction),
                       {.interpolation = "bicubic"}),
          data::CenterCrop(side), data::Normalize({0.485, 0.456, 0.406}, {0.229, 0.224, 0.225})};
}

double accuracy(const ResNet18& model, const data::Dataset auto& images, int64_t batch_size) {
  const NoGradGuard no_grad;
  double correct = 0;
  for (const auto& [batch, labels] : data::DataLoader(images, {.batch_size = batch_size, .num_workers = 1})) {
    const Tensor is_right = model(batch).argmax(1) == labels;
    correct += is_right.sum().item<double>();
  }
  return correct / static_cast<double>(images.size());
}

void train(const Settings& settings) {
  if (settings.weights.empty() || settings.data.empty()) throw Error("give --weights and --data; see --help");
  // A missing folder would otherwise show only after the training.
  std::filesystem::create_directories(std::filesystem::absolute(settings.save).parent_path());
  samples::check_onnx_path(settings.onnx);
  const data::ImageFolder folder(settings.data, {.apply_exif_orientation = true});
  const auto [training, held_out] = split(folder);
  const data::Compose prepare = preparation(settings.size), augment{prepare, data::RandomHorizontalFlip()};
  for (size_t label = 0; label < folder.classes().size(); ++label)
    std::printf("class %zu: %s\n", label, folder.classes()[label].c_str());

  ResNet18 model;
  io::load_weights(settings.weights, model);
  model.fc = nn::Linear(ResNet18::kFeatures, std::ssize(folder.classes()));

  std::vector<Tensor> body;
  for (const auto& [name, parameter] : model.named_parameters())
    if (!name.starts_with("fc.")) body.push_back(parameter);
  optim::AdamW optimizer(
      {{body, {.lr = settings.lr}}, {model.fc.parameters(), {.lr = kHeadRateFactor * settings.lr}}});

  // A last batch of a few images would disturb the batch norms.
  const int64_t batch_size = std::min(settings.batch_size, training.size());
  data::DataLoader loader(data::map_input(training, augment),
                          {.batch_size = batch_size, .shuffle = true, .num_workers = 1, .drop_last = true});
  optim::CosineAnnealingLR schedule(optimizer, settings.epochs * loader.size());

  while (loader.epoch() < settings.epochs) {
    data::ProgressBar progress("epoch " + std::to_string(loader.epoch() + 1), loader.size() * batch_size,
                               {.unit = "images"});
    for (const auto& [images, labels] : loader) {
      optimizer.zero_grad();
      const Tensor loss = cross_entropy_loss(model(images), labels);
      loss.backward();
      optimizer.step();
      schedule.step();
      progress.advance(batch_size, {{"loss", loss.item<double>()}});
      samples::log_scalar("train/loss", loss.item<double>());
    }
    progress.finish();
    io::save_weights(settings.save, model);
  }

  model.eval();
  samples::save_onnx(settings.onnx, model, std::cref(model), zeros({1, 3, settings.size, settings.size}),
                     "images");
  std::printf("wrote %s\nheld-out accuracy: %.1f%%\n", settings.save.c_str(),
              100 * accuracy(model, data::map_input(held_out, prepare), batch_size));
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(
      argc, argv, "Fine-tunes a pretrained ResNet-18 on your images.",
      {{"--weights", settings.weights, "The folder with model.safetensors of timm/resnet18.a1_in1k"},
       {"--data", settings.data, "A folder of PNG or JPEG files for each class; a fifth is held out"},
       {"--save", settings.save, "Where to write the weights after each epoch"},
       {"--onnx", settings.onnx, "Export the fine-tuned network to this ONNX file"},
       {"--epochs", settings.epochs, "Passes over the training images"},
       {"--batch-size", settings.batch_size, "Images in each step"},
       {"--size", settings.size, "The side, in pixels, to which images are scaled"},
       {"--lr", settings.lr, "AdamW's first learning rate; the new last layer's is ten times this"}},
      [&] { train(settings); });
}
