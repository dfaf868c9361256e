// A weight that comes again is packed once, which changes no bit and is never stale.
#include "kernels/loop/packings.hpp"

#include <functional>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

using Layer = std::function<Tensor(const Tensor& weight)>;

// Products, a convolution for the direct method, and one for oneDNN.
std::vector<std::pair<Layer, Tensor>> layers_and_weights() {
  manual_seed(1);
  const Tensor rows = randn({16, 128}), small = randn({1, 8, 6, 6}), large = randn({8, 32, 20, 20});
  return {{[=](const Tensor& weight) { return linear(rows, weight); }, randn({70, 128})},
          {[=](const Tensor& weight) { return matmul(rows, weight); }, randn({128, 70})},
          {[=](const Tensor& weight) { return conv2d(small, weight); }, randn({9, 8, 3, 3})},
          {[=](const Tensor& weight) { return conv2d(large, weight); }, randn({32, 32, 3, 3})}};
}

// Calls it often enough for the weight to be packed.
bool is_fresh(const Layer& layer, const Tensor& weight) {
  const Tensor expected = layer(weight.clone());
  return equal(layer(weight), expected) && equal(layer(weight), expected) && equal(layer(weight), expected);
}

}  // namespace

TEST_CASE("a packed weight gives the bits of an unpacked one", "[packing][long]") {
  manual_seed(2);
  const ThreadCount threads(GENERATE(1, 3));
  for (const int64_t rows : kIsSanitized ? Sizes{7} : Sizes{4, 7, 16, 33, 96}) {
    for (const auto& [in, out] : {std::pair(128, 512), {300, 37}, {2100, 9}, {5, 1000}, {777, 130}}) {
      const Tensor x = randn({rows, in}), bias = randn({out});
      CAPTURE(rows, in, out);
      CHECK(is_fresh([&](const Tensor& weight) { return linear(x, weight, bias); }, randn({out, in})));
      CHECK(is_fresh([&](const Tensor& weight) { return matmul(x, weight); }, randn({in, out})));
    }
  }
}

TEST_CASE("a packed weight is never stale", "[packing]") {
  for (auto& [layer, weight] : layers_and_weights()) {
    REQUIRE(is_fresh(layer, weight));
    weight[1].mul_(2);
    CHECK(is_fresh(layer, weight));
    weight = std::move(weight) + 1;
    CHECK(is_fresh(layer, weight));
    auto* const address = weight.data_ptr<float>();
    CHECK(is_fresh(layer, weight));
    address[3] = 9;
    CHECK(is_fresh(layer, weight));

    std::vector<float> memory = weight.to_vector<float>();
    const Tensor borrowed = from_blob(memory.data(), weight.sizes());
    CHECK(is_fresh(layer, borrowed));
    memory[5] = -9;
    CHECK(is_fresh(layer, borrowed));
  }
}

TEST_CASE("packings are made at the second use, and end with their weight or the cache", "[packing]") {
  for (const auto& [layer, values] : layers_and_weights()) {
    empty_cache();
    Tensor weight = values.clone();
    layer(weight);
    CHECK(kernels::packed_bytes() == 0);
    layer(weight);
    CHECK(kernels::packed_bytes() >= static_cast<int64_t>(weight.nbytes()));
    CHECK(stats().cached_bytes >= kernels::packed_bytes());
    empty_cache();
    CHECK(kernels::packed_bytes() == 0);
    REQUIRE(is_fresh(layer, weight));
    weight = Tensor();
    CHECK(kernels::packed_bytes() == 0);
  }
}

TEST_CASE("a packing does not outlive the hidden order that it was read in", "[packing]") {
  manual_seed(3);
  const Tensor square = conv2d(randn({1, 3, 8, 8}), randn({64, 3, 1, 1})).view({64, 64}), x = randn({16, 64});
  for (int use = 0; use < 2; ++use) matmul(x, square);
  square.flatten().sum();
  CHECK(equal(linear(x, square), linear(x, square.clone())));
}

TEST_CASE("nor a write by a custom op's own code", "[packing]") {
  manual_seed(4);
  const Tensor x = randn({16, 128}), weight = randn({70, 128}, requires_grad());
  const Layer layer = [&](const Tensor& matrix) { return linear(x, matrix); };
  const auto clip = autograd::register_primitive({.name = "clip_first", .forward = [](TensorList inputs) {
                                                    inputs[0].data_ptr<float>()[0] = 0;
                                                    return inputs[0].clone();
                                                  }});
  REQUIRE(is_fresh(layer, weight));
  clip({weight});
  CHECK(is_fresh(layer, weight));
}
