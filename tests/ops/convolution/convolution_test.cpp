#include "ops/layout.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("activations stay channels-last between layers, yet can be viewed", "[convolution]") {
  manual_seed(1);
  const Tensor convolved = conv2d(randn({2, 3, 8, 8}), randn({5, 3, 3, 3}));
  const Tensor normalized = batch_norm(convolved, {}, {}, {}, {}, true).relu();
  const Tensor pooled = max_pool2d(normalized, 2);
  for (const Tensor& layer : {convolved, normalized, pooled}) CHECK(ops::is_channels_last(layer));
  const Numbers expected = numbers(pooled);
  CHECK(numbers(pooled.view({2, -1})) == expected);
}

TEST_CASE("\"same\" puts the odd unit of padding behind", "[convolution]") {
  const Tensor x = tensor({1.0, 2.0, 3.0}).view({1, 3});
  CHECK(numbers(conv1d(x, tensor({1.0, 10.0}).view({1, 1, 2}), {}, 1, "same")) == Numbers{21, 32, 3});
}

TEST_CASE("a transposed convolution leaves the bias where no input reaches", "[convolution]") {
  const Tensor x = tensor({1.0, 2.0}).view({1, 1, 2});
  const Tensor weight = tensor({1.0, 10.0}).view({1, 1, 2});
  const Tensor bias = tensor({0.5});
  CHECK(numbers(conv_transpose1d(x, weight, bias, 3, 0, 1)) == Numbers{1.5, 10.5, 0.5, 2.5, 20.5, 0.5});
  CHECK(numbers(conv_transpose1d(x, weight, bias, 1, 0, 2, 1, 3)) ==
        Numbers{1.5, 2.5, 0.5, 10.5, 20.5, 0.5, 0.5});
}

TEST_CASE("an empty batch gives the weight a gradient of zeros", "[convolution]") {
  const Tensor weight = ones({2, 1, 2}).requires_grad_();
  const Tensor y = conv1d(ones({0, 1, 5}), weight);
  CHECK(y.sizes().vec() == Sizes{0, 2, 4});
  y.sum().backward();
  CHECK(numbers(weight.grad()) == Numbers{0, 0, 0, 0});
}

TEST_CASE("a convolution of 16-bit floats keeps their dtype", "[convolution]") {
  const Tensor y = conv1d(ones({1, 3}, kBFloat16), ones({1, 1, 2}, kBFloat16));
  CHECK(y.dtype() == kBFloat16);
  CHECK(numbers(y) == Numbers{2, 2});
}

TEST_CASE("a convolution says what does not fit", "[convolution]") {
  const Tensor x = ones({1, 4, 5, 5});
  const Tensor w = ones({6, 4, 3, 3});
  CHECK_THROWS_WITH(conv2d(x, ones({6, 3, 3, 3})), ContainsSubstring("expects 3 input channels, got 4"));
  CHECK_THROWS_WITH(conv2d(x, w, ones(4)), ContainsSubstring("bias of shape [6], got [4]"));
  CHECK_THROWS_WITH(conv2d(x, w.to(kFloat64)), ContainsSubstring("float32 but the weight is float64"));
  CHECK_THROWS_WITH(conv2d(x, w, {}, 1, 0, 3), ContainsSubstring("does not fit"));
  CHECK_THROWS_WITH(conv2d(x, w, {}, {1, 1, 1}), ContainsSubstring("expected one stride"));
  CHECK_THROWS_WITH(conv2d(x, w, {}, 2, "same"), ContainsSubstring("needs a stride of 1"));
  CHECK_THROWS_WITH(conv2d(x, w, {}, 1, "full"), ContainsSubstring("\"full\""));
  CHECK_THROWS_WITH(conv2d(x, w, {}, 1, 0, 1, 4), ContainsSubstring("4 equal groups"));
  CHECK_THROWS_WITH(conv3d(ones({5, 5}), w), ContainsSubstring("conv3d: expected an input of 5 dimensions"));
  CHECK_THROWS_WITH(conv_transpose2d(x, ones({4, 2, 3, 3}), {}, 2, 0, 2),
                    ContainsSubstring("output_padding"));
  CHECK_THROWS_AS(conv2d(x, w, {}, 1, INT32_MAX), Error);
}
