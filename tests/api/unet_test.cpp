// A U-Net learns to mark discs and squares in noisy images, and its saved weights do the same.
#include <eagre/eagre.hpp>

#include "support/catch.hpp"
#include "support/files.hpp"

using namespace eagre;

namespace {

constexpr int64_t kClasses = 3;

// Images of shape `[count, 1, height, width]`, and for each pixel 0, 1 for a bright disc, or 2 for a dark
// square.
std::pair<Tensor, Tensor> draw(int64_t count, int64_t height, int64_t width) {
  const auto offsets = [&] {
    return std::pair(arange(height).unsqueeze(1) - randint(height, {count, 1, 1}),
                     arange(width) - randint(width, {count, 1, 1}));
  };
  const auto [down, across] = offsets();
  const auto [square_down, square_across] = offsets();
  const Tensor labels = (down.square() + across.square() < 20).to(kInt64);
  labels.index_put_({maximum(square_down.abs(), square_across.abs()) < 4}, 2);
  const Tensor brightness = tensor({0.0, 1.0, -1.0})[labels].unsqueeze(1);
  return {brightness + 0.6 * randn_like(brightness), labels};
}

nn::Sequential block(int64_t in, int64_t out) {
  return {nn::Conv2d(in, out, 3, {.padding = "same", .bias = false}), nn::BatchNorm2d(out), nn::ReLU()};
}

struct UNet : nn::Module<UNet> {
  nn::ModuleList<nn::Sequential> down, merge;
  nn::ModuleList<nn::ConvTranspose2d> up;
  nn::Conv2d head;

  UNet(int64_t width, int64_t depth) : head(width, kClasses, 1) {
    down.push_back(block(1, width));
    for (int64_t level = 0; level < depth; ++level, width *= 2) {
      down.push_back(block(width, 2 * width));
      up.push_back(nn::ConvTranspose2d(2 * width, width, 2, {.stride = 2}));
      merge.push_back(block(2 * width, width));
    }
  }

  nn::Members members() override { return {{"down", down}, {"up", up}, {"merge", merge}, {"head", head}}; }

  Tensor forward(const Tensor& images) const { return head(descend(images, 0)); }

  Tensor descend(const Tensor& input, int64_t level) const {
    Tensor skip = down[level](input);
    if (level == up.size()) return skip;
    const Tensor below = up[level](descend(max_pool2d(skip, 2), level + 1));
    const Tensor fitted = pad(below, {0, skip.size(3) - below.size(3), 0, skip.size(2) - below.size(2)});
    return merge[level](cat({skip, fitted}, 1));
  }
};

Tensor dice(const Tensor& shares, const Tensor& labels) {
  const Tensor truth = one_hot(labels, kClasses).permute({0, 3, 1, 2});
  return (2 * (shares * truth).sum({0, 2, 3}) / (shares + truth).sum({0, 2, 3})).mean();
}

}  // namespace

TEST_CASE("a U-Net learns to segment, also at another size and from its saved weights") {
  manual_seed(0);
  UNet model(8, 2);
  optim::Adam optimizer(model.parameters(), {.lr = 2e-2});
  const auto [pictures, masks] = draw(256, 16, 16);
  data::DataLoader loader(data::TensorDataset(pictures, masks), {.batch_size = 8, .shuffle = true});
  optim::CosineAnnealingLR schedule(optimizer, 4);
  while (loader.epoch() < 4) {
    for (const auto& [images, labels] : loader) {
      optimizer.zero_grad();
      const Tensor scores = model(images);
      (cross_entropy(scores, labels) + 1 - dice(scores.softmax(1), labels)).backward();
      optimizer.step();
    }
    schedule.step();
  }

  const testing::TemporaryFolder folder;
  io::save_weights(folder / "unet.safetensors", model);
  UNet loaded(8, 2);
  io::load_weights(folder / "unet.safetensors", loaded);
  model.eval();
  loaded.eval();

  const NoGradGuard no_grad;
  const auto [images, labels] = draw(32, 19, 22);
  const Tensor scores = loaded(images);
  CHECK(equal(scores, model(images)));
  CHECK(dice(scores.softmax(1), labels).item<double>() > 0.85);
}
