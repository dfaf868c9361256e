// The layers that the convolutional models are made of.
#pragma once

#include "workload.hpp"

namespace bench {

struct Window {
  int64_t size;
  int64_t stride = 1;
  int64_t padding = size / 2;
  int64_t groups = 1;
  bool transposed = false;
};

inline Tensor filters(int64_t in, int64_t out, const Window& window) {
  return window.transposed ? weight({in, out, window.size, window.size})
                           : weight({out, in / window.groups, window.size, window.size});
}

inline Tensor convolve(const Tensor& x, const Tensor& w, const Tensor& b, const Window& window) {
  return window.transposed ? ml::conv_transpose2d(x, w, b, window.stride, window.padding)
                           : ml::conv2d(x, w, b, window.stride, window.padding, 1, window.groups);
}

// A convolution with a bias.
struct Conv {
  Conv(int64_t in, int64_t out, Window shape)
      : window(shape), w(filters(in, out, shape)), b(parameter(uniform({out}, 0.05))) {}
  Tensor operator()(const Tensor& x) const { return convolve(x, w, b, window); }
  Window window;
  Tensor w, b;
};

// A convolution followed by batch normalisation.
struct NormalizedConv {
  NormalizedConv(int64_t in, int64_t out, Window shape)
      : window(shape),
        w(filters(in, out, shape)),
        scale(parameter(ml::ones({out}))),
        shift(parameter(ml::zeros({out}))),
        mean(ml::zeros({out})),
        variance(ml::ones({out})) {}
  Tensor operator()(const Tensor& x) const {
    return bench::batch_norm(convolve(x, w, {}, window), scale, shift, mean, variance);
  }
  Window window;
  Tensor w, scale, shift, mean, variance;
};

// Trains a linear head and the `layers` before it, each followed by a ReLU, on random images and labels.
template <class Layer>
Step train_classifier(const std::vector<Layer>& layers, int64_t batch, int64_t side) {
  const Dense head(layers.back().w.size(0), 10);
  const Tensor images = uniform({batch, 3, side, side});
  return train(sgd(parameters(), 0.001), [=] {
    Tensor h = images;
    for (const Layer& layer : layers) h = layer(h).relu();
    return ml::cross_entropy_loss(head(h.mean({2, 3})), labels({batch}, 10));
  });
}

}  // namespace bench
