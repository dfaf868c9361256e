// ResNet-18 on batches of 8 images of 224x224.
#include "convolution_layers.hpp"

namespace bench::resnet18 {

struct Block {
  Block(int64_t in, int64_t out) : first(in, out, {3, out / in}), second(out, out, {3}) {
    if (in != out) shortcut.emplace_back(in, out, Window{1, 2});
  }
  Tensor operator()(const Tensor& x) const {
    return (second(first(x).relu()) + (shortcut.empty() ? x : shortcut[0](x))).relu();
  }
  NormalizedConv first, second;
  std::vector<NormalizedConv> shortcut;
};

Step make() {
  const NormalizedConv stem(3, 64, {7, 2});
  const std::vector<Block> blocks{{64, 64},   {64, 64},   {64, 128},  {128, 128},
                                  {128, 256}, {256, 256}, {256, 512}, {512, 512}};
  const Dense head(512, 100);
  const Tensor images = uniform({8, 3, 224, 224});
  return train(sgd(parameters(), 0.001), [=] {
    Tensor h = ml::max_pool2d(stem(images).relu(), 3, 2, 1);
    for (const Block& block : blocks) h = block(h);
    return ml::cross_entropy_loss(head(ml::adaptive_avg_pool2d(h, {1, 1}).flatten(1)), labels({8}, 100));
  });
}

const Register registered{"resnet18", make};

}  // namespace bench::resnet18
