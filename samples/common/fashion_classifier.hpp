// The network that fashion_mnist and distributed_mnist both train, and its data.
#pragma once

#include "common/fashion_mnist.hpp"

namespace samples {

struct FashionNet : eagre::nn::Module<FashionNet> {
  eagre::nn::Conv2d conv1{1, 32, 3, {.padding = 1}}, conv2{32, 64, 3, {.padding = 1}};
  eagre::nn::Linear fc1{64 * 7 * 7, 128}, fc2{128, 10};

  eagre::nn::Members members() override {
    return {{"conv1", conv1}, {"conv2", conv2}, {"fc1", fc1}, {"fc2", fc2}};
  }

  eagre::Tensor forward(eagre::Tensor x) const {
    x = max_pool2d(conv1(x).relu(), 2);
    x = max_pool2d(conv2(x).relu(), 2);
    return fc2(fc1(x.flatten(1)).relu());
  }
};

/// The pixels of the training set then have a mean of 0 and a standard deviation of 1.
inline auto standardised(const eagre::data::FashionMNIST& set) {
  return eagre::data::TensorDataset((set.images() / 255.0 - 0.286) / 0.353, set.targets());
}

}  // namespace samples
