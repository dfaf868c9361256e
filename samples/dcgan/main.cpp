// A deep convolutional GAN (Radford, Metz and Chintala, 2016) learns to draw clothes.
#include <cstdio>
#include <eagre/eagre.hpp>

#include "common/command_line.hpp"
#include "common/fashion_mnist.hpp"
#include "common/metrics.hpp"

using namespace eagre;

namespace {

constexpr int64_t kNoise = 64, kChannels = 32, kBatchSize = 64;
constexpr int64_t kGridSide = 8;

struct Settings {
  std::string data = samples::kFashionSubset;
  int64_t epochs = 15;
  std::string output = "dcgan.png";
};

nn::Sequential make_generator() {
  return {nn::Linear(kNoise, 2 * kChannels * 7 * 7, {.bias = false}),
          nn::Unflatten(1, {2 * kChannels, 7, 7}),
          nn::BatchNorm2d(2 * kChannels),
          nn::ReLU(),
          nn::ConvTranspose2d(2 * kChannels, kChannels, 4, {.stride = 2, .padding = 1, .bias = false}),
          nn::BatchNorm2d(kChannels),
          nn::ReLU(),
          nn::ConvTranspose2d(kChannels, 1, 4, {.stride = 2, .padding = 1}),
          nn::Tanh()};
}

nn::Sequential make_discriminator() {
  return {nn::Conv2d(1, kChannels, 4, {.stride = 2, .padding = 1}),
          nn::LeakyReLU(0.2),
          nn::Conv2d(kChannels, 2 * kChannels, 4, {.stride = 2, .padding = 1, .bias = false}),
          nn::BatchNorm2d(2 * kChannels),
          nn::LeakyReLU(0.2),
          nn::Flatten(),
          nn::Linear(2 * kChannels * 7 * 7, 1)};
}

Tensor loss_against(const Tensor& logits, bool is_real) {
  return binary_cross_entropy_with_logits(logits, full_like(logits, is_real ? 1 : 0));
}

// The sliced Wasserstein distance between two equally large sets of images: zero if they are alike.
double distance(const Tensor& a, const Tensor& b) {
  const Tensor directions = normalize(randn({256, 28 * 28}));
  const auto sorted_shadows = [&](const Tensor& images) {
    return std::get<0>(linear(images.flatten(1), directions).sort(0));
  };
  return l1_loss(sorted_shadows(a), sorted_shadows(b)).item<double>();
}

Tensor generate(nn::Sequential& generator, int64_t count) {
  const NoGradGuard no_grad;
  generator.eval();
  Tensor images = generator(randn({count, kNoise}));
  generator.train();
  return images;
}

void train(const Settings& settings) {
  const Tensor images = data::FashionMNIST(settings.data).images() / 127.5 - 1;
  const Tensor unseen =
      data::FashionMNIST(settings.data, {.train = false}).images().slice(0, 0, 1000) / 127.5 - 1;
  data::DataLoader loader(data::TensorDataset{images}, {.batch_size = kBatchSize, .shuffle = true});

  nn::Sequential generator = make_generator(), discriminator = make_discriminator();
  const optim::AdamOptions options{.lr = 1e-3, .betas = {0.5, 0.999}};
  optim::Adam generator_optimizer(generator.parameters(), options);
  optim::Adam discriminator_optimizer(discriminator.parameters(), options);
  const double untrained = distance(generate(generator, unseen.size(0)), unseen);

  while (loader.epoch() < settings.epochs) {
    data::ProgressBar progress("epoch " + std::to_string(loader.epoch() + 1), images.size(0),
                               {.unit = "images"});
    for (const auto& [real] : loader) {
      const Tensor fake = generator(randn({real.size(0), kNoise}));

      discriminator_optimizer.zero_grad();
      const Tensor d_loss =
          loss_against(discriminator(real), true) + loss_against(discriminator(fake.detach()), false);
      d_loss.backward();
      discriminator_optimizer.step();

      generator_optimizer.zero_grad();
      const Tensor g_loss = loss_against(discriminator(fake), true);
      g_loss.backward({}, {}, false, /*inputs=*/generator_optimizer.parameters());
      generator_optimizer.step();
      progress.advance(real.size(0), {{"D", d_loss.item<double>()}, {"G", g_loss.item<double>()}});
      samples::log_scalar("train/discriminator_loss", d_loss.item<double>());
      samples::log_scalar("train/generator_loss", g_loss.item<double>());
    }
  }

  const Tensor tiles = pad((generate(generator, kGridSide * kGridSide) + 1) / 2, {1, 1, 1, 1});
  const Tensor sheet =
      tiles.reshape({kGridSide, kGridSide, 30, 30}).transpose(1, 2).reshape({kGridSide * 30, -1});
  io::write_png(settings.output, sheet);
  samples::log_image("generated", sheet);
  std::printf("wrote %s\n", settings.output.c_str());
  std::printf("distance from real images: %.3f (untrained: %.3f)\n",
              distance(generate(generator, unseen.size(0)), unseen), untrained);
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(argc, argv, "Trains a GAN on Fashion-MNIST, and writes a grid of its images.",
                      {{"--data", settings.data, "A folder with the four IDX files, plain or gzipped"},
                       {"--epochs", settings.epochs, "Passes over the training set"},
                       {"--output", settings.output, "The PNG file to write"}},
                      [&] { train(settings); });
}
