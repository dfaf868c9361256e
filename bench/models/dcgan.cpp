// A pass through a DCGAN's generator and discriminator, on batches of 32 images of 64x64.
#include "convolution_layers.hpp"

namespace bench::dcgan {

Step make() {
  const Window halving{.size = 4, .stride = 2, .padding = 1};
  const Window doubling{.size = 4, .stride = 2, .padding = 1, .transposed = true};
  const std::vector<NormalizedConv> generator{{100, 256, {.size = 4, .padding = 0, .transposed = true}},
                                              {256, 128, doubling},
                                              {128, 64, doubling},
                                              {64, 32, doubling}};
  const Conv to_image(32, 3, doubling);
  const Conv from_image(3, 32, halving);
  const std::vector<NormalizedConv> discriminator{{32, 64, halving}, {64, 128, halving}, {128, 256, halving}};
  const Conv to_score(256, 1, {.size = 4, .padding = 0});
  return train(sgd(parameters(), 1e-4), [=] {
    Tensor h = uniform({32, 100, 1, 1});
    for (const NormalizedConv& layer : generator) h = layer(h).relu();
    h = ml::leaky_relu(from_image(to_image(h).tanh()), 0.2);
    for (const NormalizedConv& layer : discriminator) h = ml::leaky_relu(layer(h), 0.2);
    return ml::softplus(-to_score(h)).mean();
  });
}

const Register registered{"dcgan", make};

}  // namespace bench::dcgan
