// Sorts and scans where the op table does not reach: ties, NaN, zeros and very long lanes.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("sorts are stable at every length, dtype and thread count", "[long]") {
  const ThreadCount threads(3);
  manual_seed(1);
  for (const int64_t length : {7, 60, 300, kIsSanitized ? 5000 : 50'000}) {
    for (const Dtype dtype : {kInt32, kInt64, kFloat32, kFloat64}) {
      const Tensor x = (randint(-300, 300, {length}) * 0.75).to(dtype);
      const Numbers values = numbers(x);
      Sizes order(length);
      std::iota(order.begin(), order.end(), 0);
      const bool descending = length % 3 == 0;
      std::ranges::stable_sort(order, [&, at = values.data()](int64_t a, int64_t b) {
        return descending ? at[a] > at[b] : at[a] < at[b];
      });
      INFO(length << " " << dtype);
      CHECK(equal(argsort(x, 0, descending), tensor(order)));
      CHECK(equal(std::get<1>(topk(x, 5, 0, descending)), tensor(order).slice(0, 0, 5)));
    }
  }
}

TEST_CASE("NaN sorts last, and the two zeros are equal") {
  const Tensor x = tensor({NAN, 0.0, -HUGE_VAL, -0.0, HUGE_VAL, -NAN});
  CHECK(numbers(argsort(x)) == Numbers{2, 1, 3, 4, 0, 5});
  CHECK(numbers(argsort(x, 0, true)) == Numbers{0, 5, 4, 1, 3, 2});
  CHECK(numbers(std::get<1>(median(x, 0))) == Numbers{0});
  CHECK(std::isnan(median(x).item<double>()));
  CHECK(numbers(std::get<1>(cummax(tensor({1.0, 1.0, NAN, 5.0}), 0))) == Numbers{0, 1, 2, 2});
}

TEST_CASE("elements that equal the median share its gradient") {
  const Tensor x = tensor({2.0, 1.0, 2.0, 3.0}).requires_grad_();
  median(x).backward();
  CHECK(numbers(x.grad()) == Numbers{0.5, 0, 0.5, 0});
}

TEST_CASE("unique takes empty tensors and single elements") {
  CHECK(unique(zeros({0, 3})).sizes().vec() == Sizes{0});
  CHECK(std::get<1>(unique_all(zeros({0, 3}))).sizes().vec() == Sizes{0, 3});
  CHECK(numbers(std::get<2>(unique_all(tensor(5)))) == Numbers{1});
}

TEST_CASE("a long running sum does not drift") {
  CHECK(cumsum(full(1 << 19, 0.1), 0)[-1].item<double>() == Approx(52428.8).epsilon(1e-6));
}

TEST_CASE("running products have exact gradients at zeros") {
  const std::vector<Tensor> x{
      tensor({{5.0, 0.0, -2.0, 3.0}, {0.0, 7.0, 0.0, 2.0}}, kFloat64).requires_grad_()};
  const auto products = [](const std::vector<Tensor>& inputs) -> std::vector<Tensor> {
    return {cumprod(inputs[0], 1)};
  };
  CHECK(autograd::gradcheck(products, x));
  CHECK(autograd::gradgradcheck(products, x));
}

TEST_CASE("logcumsumexp and its gradient survive a wide range") {
  const Tensor x = tensor({-1000.0, 1000.0, 1000.0}, kFloat64).requires_grad_();
  const Tensor y = logcumsumexp(x, 0);
  y.sum().backward();
  CHECK(allclose(y, tensor({-1000.0, 1000.0, 1000 + std::log(2.0)}, kFloat64)));
  CHECK(allclose(x.grad(), tensor({1.0, 1.5, 0.5}, kFloat64)));
}
