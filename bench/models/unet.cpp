// A U-Net of three levels, on batches of 4 images of 96x96.
#include "convolution_layers.hpp"

namespace bench::unet {

struct Level {
  Level(int64_t in, int64_t out) : first(in, out, {3}), second(out, out, {3}) {}
  Tensor operator()(const Tensor& x) const { return second(first(x).relu()).relu(); }
  NormalizedConv first, second;
};

Step make() {
  const Window doubling{.size = 2, .stride = 2, .padding = 0, .transposed = true};
  const std::vector<Level> down{{3, 32}, {32, 64}, {64, 128}};
  const std::vector<Conv> enlarge{{128, 64, doubling}, {64, 32, doubling}};
  const std::vector<Level> up{{128, 64}, {64, 32}};
  const Conv head(32, 2, {1});
  const Tensor images = uniform({4, 3, 96, 96});
  const Tensor targets = uniform({4, 2, 96, 96});
  return train(sgd(parameters(), 0.003), [=] {
    const Tensor fine = down[0](images);
    const Tensor coarse = down[1](ml::max_pool2d(fine, 2));
    Tensor h = down[2](ml::max_pool2d(coarse, 2));
    h = up[0](ml::cat({enlarge[0](h), coarse}, 1));
    h = up[1](ml::cat({enlarge[1](h), fine}, 1));
    return ml::mse_loss(head(h), targets);
  });
}

const Register registered{"unet", make};

}  // namespace bench::unet
