#include <functional>

#include "ops/layout.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

using Norm = std::function<Tensor(const Tensor&, const Tensor&)>;

// Each takes [batch, 20, height, 20], and a weight of 20.
std::vector<Norm> centring_norms() {
  return {[](const Tensor& x, const Tensor& w) { return batch_norm(x, w, w, {}, {}, true); },
          [](const Tensor& x, const Tensor& w) { return instance_norm(x, w, w); },
          [](const Tensor& x, const Tensor& w) { return group_norm(x, 4, w, w); },
          [](const Tensor& x, const Tensor& w) { return layer_norm(x, 20, w, w); }};
}

std::vector<Tensor> result_and_gradients(const Norm& norm, const Tensor& x, const Tensor& weight,
                                         const Tensor& dy) {
  const std::vector<Tensor> leaves{x.detach().requires_grad_(),
                                   weight.to(x.dtype()).detach().requires_grad_()};
  const Tensor y = norm(leaves[0], leaves[1]);
  std::vector<Tensor> results = autograd::grad({y}, leaves, {dy.to(x.dtype())});
  results.push_back(y.detach());
  return results;
}

}  // namespace

TEST_CASE("a norm is accurate in both layouts, even far from zero", "[normalization][long]") {
  manual_seed(1);
  const double offset = GENERATE(0.0, 300.0);
  const Tensor x = randn({6, 20, kIsSanitized ? 3 : 31, 20}) + offset;
  const Tensor weight = randn(20);
  const Tensor dy = randn_like(x);
  for (const Norm& norm : centring_norms()) {
    const std::vector<Tensor> expected = result_and_gradients(norm, x.to(kFloat64), weight, dy);
    for (const Tensor& input : {x, ops::channels_last(x)}) {
      const std::vector<Tensor> actual = result_and_gradients(norm, input, weight, dy);
      for (size_t i = 0; i < actual.size(); ++i) {
        // The mean itself is rounded to float32.
        const double tolerance = (2e-6 + offset * 1e-7) * expected[i].abs().max().item<double>();
        CHECK((actual[i] - expected[i]).abs().max().item<double>() < tolerance);
      }
    }
  }
}

TEST_CASE("a constant input normalises to the bias", "[normalization]") {
  for (const Norm& norm : centring_norms())
    CHECK(equal(norm(full({3, 20, 50, 20}, 1000.1), ones(20)), ones({3, 20, 50, 20})));
}

TEST_CASE("training moves the running statistics towards the unbiased ones", "[normalization]") {
  const Tensor x = tensor({1.0, 3.0, 5.0, 11.0}).view({2, 1, 2});
  const Tensor mean = ones(1);
  const Tensor variance = ones(1);
  SECTION("of the batch") {
    batch_norm(x, {}, {}, mean, variance, true, 0.25);
    CHECK(mean.item<double>() == Approx(2));
    CHECK(variance.item<double>() == Approx(0.75 + 56.0 / 12));
  }
  SECTION("of the samples, averaged") {
    instance_norm(x, {}, {}, mean, variance, true, 0.25);
    CHECK(mean.item<double>() == Approx(2));
    CHECK(variance.item<double>() == Approx(0.75 + 10.0 / 4));
  }
}

TEST_CASE("an empty batch leaves the running statistics alone", "[normalization]") {
  const Tensor mean = zeros(2);
  const Tensor variance = ones(2);
  const Tensor weight = ones(2).requires_grad_();
  batch_norm(ones({0, 2}), weight, {}, mean, variance, true).sum().backward();
  CHECK(numbers(cat({mean, variance, weight.grad()})) == Numbers{0, 0, 1, 1, 0, 0});
}

TEST_CASE("a training step between inference and its backward pass changes no gradient", "[normalization]") {
  const Tensor x = tensor({3.0, 5.0}).view({2, 1});
  const Tensor mean = ones(1);
  const Tensor variance = full(1, 4.0);
  const Tensor weight = ones(1).requires_grad_();
  const Tensor y = batch_norm(x, weight, {}, mean, variance, false, 0.1, 0);
  batch_norm(x, weight, {}, mean, variance, true);
  y.sum().backward();
  CHECK(weight.grad().item<double>() == Approx(3));
}

TEST_CASE("a norm has a third derivative", "[normalization]") {
  manual_seed(2);
  const Tensor probe = randn({3, 4, 2}, kFloat64);
  const auto gradient = [&](const std::vector<Tensor>& inputs) {
    const Tensor loss = (group_norm(inputs[0], 2, inputs[1]).square() * probe).sum();
    return autograd::grad({loss}, inputs, {}, true, true);
  };
  CHECK(autograd::gradgradcheck(gradient,
                                {randn_like(probe).requires_grad_(), randn(4, kFloat64).requires_grad_()}));
}

TEST_CASE("a norm says what does not fit", "[normalization]") {
  const Tensor x = ones({2, 4, 3});
  CHECK_THROWS_WITH(batch_norm(ones({1, 2}), {}, {}, {}, {}, true), ContainsSubstring("more than one value"));
  CHECK_THROWS_WITH(batch_norm(x, {}, {}, {}, {}, false), ContainsSubstring("needed when not training"));
  CHECK_THROWS_WITH(batch_norm(x, ones(3), {}, {}, {}, true), ContainsSubstring("weight of shape [4]"));
  CHECK_THROWS_WITH(group_norm(x, 3), ContainsSubstring("into 3 equal groups"));
  CHECK_THROWS_WITH(layer_norm(x, 4), ContainsSubstring("normalized_shape [4]"));
  CHECK_THROWS_WITH(layer_norm(x, 3, ones(3, kFloat64)), ContainsSubstring("the weight is float64"));
}
