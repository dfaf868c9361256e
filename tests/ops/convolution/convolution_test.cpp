#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("a huge value spoils no result whose window does not hold it", "[convolution][long]") {
  manual_seed(1);
  const Tensor x = randn({kIsSanitized ? 1 : 4, 64, 32, 32}), weight = randn({64, 64, 3, 3}) / 24;
  const auto left_part = [&] { return conv2d(x, weight, {}, 1, 1).slice(3, 0, 18); };
  const Tensor before = left_part();
  x.slice(3, 19).fill_(-1e9);
  CHECK(equal(left_part(), before));
}

TEST_CASE("a masked kernel does not see the future, nor give a negative sum of squares",
          "[convolution][long]") {
  manual_seed(2);
  const Tensor weight = rand({64, 64, 3, 3}) * tensor({1, 1, 1, 1, 0, 0, 0, 0, 0}).view({3, 3});
  const Tensor x = zeros({kIsSanitized ? 1 : 8, 64, 32, 32});
  x.slice(2, 18).copy_(randn({x.size(0), 64, 14, 32}).square() * 1e6);
  const Tensor y = conv2d(x, weight, {}, 1, 1);
  CHECK(y.slice(2, 0, 18).abs().max().item<double>() == 0);
  CHECK(y.min().item<double>() == 0);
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
