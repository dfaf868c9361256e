// Padding and resizing where the op table does not reach: channels-last memory, and rounded scale factors.
#include <cmath>

#include "support/catch.hpp"
#include "support/concealed.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("channels-last images keep their layout, and give the values and gradients of row-major ones") {
  manual_seed(1);
  const Tensor plain = randn({2, 70, 12, 11}).requires_grad_();
  const Tensor last = testing::concealed(plain).requires_grad_();
  const std::vector<std::function<Tensor(const Tensor&)>> functions{
      [](const Tensor& x) {
        return pad(x, {1, -2, 0, 3});
      },
      [](const Tensor& x) {
        return pad(x, {1, 2, 3, 0}, "reflect");
      },
      [](const Tensor& x) {
        return interpolate(x, {24, 15});
      },
      [](const Tensor& x) {
        return interpolate(x, {7, 20}, {}, "bicubic");
      },
      [](const Tensor& x) {
        return index_fill(x, 1, tensor({3, 5}), 0);
      },
      [](const Tensor& x) {
        return flip(x, {1, 3});
      }};
  for (const auto& function : functions) {
    const Tensor expected = function(plain);
    const Tensor actual = function(last);
    const Tensor upstream = randn_like(expected);
    CHECK(testing::lies_channels_last(actual));
    CHECK(allclose(actual, expected, 1e-5, 1e-5));
    CHECK(allclose(autograd::grad(actual, last, testing::concealed(upstream))[0],
                   autograd::grad(expected, plain, upstream)[0], 1e-5, 1e-5));
  }
}

TEST_CASE("the gradient of a resize follows its values when the scaled size is rounded") {
  const std::vector<Tensor> x{arange(6, kFloat64).reshape({1, 1, 6}).requires_grad_()};
  for (const std::string_view mode : {"nearest", "linear"}) {
    const auto resized = [mode](const std::vector<Tensor>& inputs) -> std::vector<Tensor> {
      return {interpolate(inputs[0], {}, 1.1, mode), interpolate(inputs[0], {}, 2.1, mode)};
    };
    CHECK(autograd::gradcheck(resized, x));
  }
}

TEST_CASE("a dimension that keeps its size is left as it is") {
  const Tensor column = tensor({10.0, 20.0, INFINITY, 40.0}).view({1, 1, 4, 1});
  for (const char* mode : {"nearest", "nearest-exact", "bilinear", "bicubic", "area"})
    CHECK(equal(interpolate(column, {}, {1.2, 1.0}, mode), column));
  CHECK(equal(interpolate(column, {}, {1.2, 2.0}), column.expand({1, 1, 4, 2})));
}

TEST_CASE("integers refuse a padding that they cannot hold") {
  CHECK_THROWS_WITH(pad(zeros(2, kInt64), {1, 0}, "constant", -HUGE_VAL),
                    ContainsSubstring("range of int64"));
  CHECK_THROWS_WITH(constant_pad_nd(zeros(2, kUInt8), {1, 0}, 256), ContainsSubstring("pad: the value 256"));
}
