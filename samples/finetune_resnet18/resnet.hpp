// ResNet-18 (He et al., 2015), with the `state_dict` keys of timm's and torchvision's.
#pragma once

#include <eagre/eagre.hpp>

namespace samples {

using namespace eagre;

struct BasicBlock : nn::Module<BasicBlock> {
  nn::Conv2d conv1, conv2;
  nn::BatchNorm2d bn1, bn2;
  nn::Sequential downsample;  ///< Empty, and so the identity, unless the block has a stride.

  BasicBlock(int64_t in, int64_t out, int64_t stride)
      : conv1(in, out, 3, {.stride = stride, .padding = 1, .bias = false}),
        conv2(out, out, 3, {.padding = 1, .bias = false}),
        bn1(out),
        bn2(out) {
    if (stride > 1)
      downsample = {nn::Conv2d(in, out, 1, {.stride = stride, .bias = false}), nn::BatchNorm2d(out)};
  }

  nn::Members members() override {
    return {{"conv1", conv1}, {"bn1", bn1}, {"conv2", conv2}, {"bn2", bn2}, {"downsample", downsample}};
  }

  Tensor forward(const Tensor& x) const { return (bn2(conv2(bn1(conv1(x)).relu())) + downsample(x)).relu(); }
};

struct ResNet18 : nn::Module<ResNet18> {
  static constexpr int64_t kFeatures = 512;

  nn::Conv2d conv1{3, 64, 7, {.stride = 2, .padding = 3, .bias = false}};
  nn::BatchNorm2d bn1{64};
  nn::Sequential layer1{BasicBlock(64, 64, 1), BasicBlock(64, 64, 1)};
  nn::Sequential layer2{BasicBlock(64, 128, 2), BasicBlock(128, 128, 1)};
  nn::Sequential layer3{BasicBlock(128, 256, 2), BasicBlock(256, 256, 1)};
  nn::Sequential layer4{BasicBlock(256, kFeatures, 2), BasicBlock(kFeatures, kFeatures, 1)};
  nn::Linear fc{kFeatures, 1000};

  nn::Members members() override {
    return {{"conv1", conv1},   {"bn1", bn1},       {"layer1", layer1}, {"layer2", layer2},
            {"layer3", layer3}, {"layer4", layer4}, {"fc", fc}};
  }

  Tensor forward(const Tensor& images) const {
    const Tensor stem = max_pool2d(bn1(conv1(images)).relu(), 3, /*stride=*/2, /*padding=*/1);
    return fc(layer4(layer3(layer2(layer1(stem)))).mean({2, 3}));
  }
};

}  // namespace samples
