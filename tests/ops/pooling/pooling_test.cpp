#include <cmath>
#include <limits>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

TEST_CASE("a max pool keeps NaN and minus infinity, and ties go to the first", "[pooling]") {
  const int64_t channels = GENERATE(1, 19);
  const Tensor x =
      tensor({kNan, 1.0, 1.0, kNan, -kInfinity, -kInfinity, 2.0, 2.0}).repeat({channels, 1}).requires_grad_();
  const Tensor y = max_pool1d(x, 2);
  y.sum().backward();
  for (const int64_t channel : {int64_t{0}, channels - 1}) {
    const Numbers maxima = numbers(y[channel]);
    CHECK((std::isnan(maxima[0]) && std::isnan(maxima[1])));
    CHECK(Numbers{maxima[2], maxima[3]} == Numbers{-kInfinity, 2});
    CHECK(numbers(x.grad()[channel]) == Numbers{1, 0, 0, 1, 1, 0, 1, 0});
  }
}

TEST_CASE("ceil mode keeps a short last window, unless it starts in the padding", "[pooling]") {
  const Tensor x = tensor({2.0, 4.0, 6.0, 8.0, 10.0}).view({1, 5});
  CHECK(numbers(avg_pool1d(x, 2, 2, 0, true)) == Numbers{3, 7, 10});
  CHECK(numbers(max_pool1d(x, 2, 2, 1, 1, true)) == Numbers{2, 6, 10});
  CHECK(numbers(avg_pool1d(x, 4, 4, 1, true, true)) == Numbers{3, 6});
  CHECK(numbers(avg_pool1d(x, 4, 4, 1, true, false)) == Numbers{4, 9});
}

TEST_CASE("a window of padding alone gives minus infinity and no gradient", "[pooling]") {
  const Tensor x = ones({1, 2}).requires_grad_();
  const Tensor y = max_pool1d(x, 2, 1, 1, 3);
  CHECK(numbers(y) == Numbers{-kInfinity});
  y.sum().backward();
  CHECK(numbers(x.grad()) == Numbers{0, 0});
}

TEST_CASE("a window too large for one byte finds its maximum", "[pooling]") {
  const int64_t length = GENERATE(256, 257, 1000);
  const Tensor x = arange(static_cast<double>(length)).repeat({9, 1}).requires_grad_();
  const auto [maxima, indices] = adaptive_max_pool1d(x, 1);
  CHECK(numbers(indices) == Numbers(9, length - 1));
  maxima.sum().backward();
  CHECK(numbers(x.grad().argmax(1)) == Numbers(9, length - 1));
  CHECK(x.grad().sum().item<double>() == 9);
}

TEST_CASE("a max pool saves one byte for each result, and not its input", "[pooling]") {
  const Tensor leaf = ones({4, 16, 32, 32}).requires_grad_();
  const int64_t before = stats().live_bytes;
  const Tensor y = max_pool2d(leaf + 1, 2);
  CHECK(stats().live_bytes - before < y.numel() * 6);
}

TEST_CASE("the gradient of a pool over one sample is the same at any thread count", "[pooling]") {
  manual_seed(1);
  const Tensor x = randn({1, 70, 40, 40}).requires_grad_();
  const auto gradient_with = [&](int count) {
    const ThreadCount threads(count);
    return autograd::grad({(max_pool2d(x, 3, 2, 1) * avg_pool2d(x, 3, 2, 1)).sum()}, {x})[0];
  };
  CHECK(equal(gradient_with(1), gradient_with(3)));
}

TEST_CASE("a max pool takes integers, and an adaptive pool may give nothing", "[pooling]") {
  const Tensor y = max_pool1d(tensor({1, 7, -3, -2}).view({1, 4}), 2);
  CHECK(y.dtype() == kInt64);
  CHECK(numbers(y) == Numbers{7, -2});
  const Tensor x = ones({1, 2, 2}).requires_grad_();
  adaptive_avg_pool2d(x, {2, 0}).sum().backward();
  CHECK(numbers(x.grad()) == Numbers{0, 0, 0, 0});
}

TEST_CASE("a pool says what does not fit", "[pooling]") {
  const Tensor x = ones({1, 2, 4, 4});
  CHECK_THROWS_WITH(max_pool2d(x, 5), ContainsSubstring("does not fit in an input of size [4, 4]"));
  CHECK_THROWS_WITH(max_pool2d(x, 2, 1, 2), ContainsSubstring("more than half of kernel_size"));
  CHECK_THROWS_WITH(avg_pool2d(x, 2, 0), ContainsSubstring("avg_pool2d: stride must be at least 1"));
  CHECK_THROWS_WITH(avg_pool3d(x, 3, 1, 1), ContainsSubstring("larger than an input of size [2, 4, 4]"));
  CHECK_THROWS_WITH(avg_pool2d(x.to(kInt64), 2), ContainsSubstring("int64"));
  CHECK_THROWS_WITH(adaptive_avg_pool2d(ones({1, 2, 0, 4}), 2),
                    ContainsSubstring("only the batch may be empty"));
}

TEST_CASE("a max pool refuses an int64 maximum that it would round", "[pooling]") {
  constexpr int64_t kLimit = int64_t{1} << 53U;
  const auto largest = [](int64_t a, int64_t b) {
    return max_pool1d(tensor(std::vector{a, b}).view({1, 2}), 2).item<int64_t>();
  };
  CHECK(largest(INT64_MIN, kLimit - 1) == kLimit - 1);
  CHECK_THROWS_WITH(largest(0, kLimit + 1), ContainsSubstring("max_pool1d: expected int64 maxima"));
}
