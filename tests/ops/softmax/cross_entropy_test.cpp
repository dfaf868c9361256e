#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::Numbers;
using testing::numbers;
using Tensors = std::vector<Tensor>;

TEST_CASE("the class losses weigh, ignore and reduce as their definition says", "[cross_entropy]") {
  constexpr int64_t kIgnored = 2;
  const Reduction reduction = GENERATE(Reduction::None, Reduction::Mean, Reduction::Sum);
  const double smoothing = GENERATE(0.0, 0.2);
  manual_seed(3);
  const Tensor logits = randn({2, 4, 3}, kFloat64).requires_grad_();
  const Tensor target = tensor({{0, 2, 3}, {1, 1, 2}});
  const Tensor weight = tensor({0.5, 2.0, 1.0, 3.0}, kFloat64);

  const Tensor picked = one_hot(target, 4).to(kFloat64) * weight * (target != kIgnored).unsqueeze(2);
  const Tensor shares =
      picked * (1 - smoothing) + weight * (smoothing / 4) * (target != kIgnored).unsqueeze(2);
  Tensor expected = -(shares * (logits - logsumexp(logits, 1, true)).transpose(1, 2)).sum(2);
  if (reduction != Reduction::None) expected = expected.sum();
  if (reduction == Reduction::Mean) expected = expected / picked.sum();

  const auto loss = [&](const Tensors& x) {
    return Tensors{cross_entropy(x[0], target, weight, reduction, kIgnored, smoothing)};
  };
  CHECK(allclose(loss({logits})[0], expected, 1e-12, 1e-12));
  if (smoothing == 0)
    CHECK(allclose(nll_loss(log_softmax(logits, 1), target, weight, reduction, kIgnored), expected));
  CHECK(autograd::gradcheck(loss, {logits}));
  CHECK(autograd::gradgradcheck(loss, {logits}));
}

TEST_CASE("cross-entropy keeps its precision beside huge logits", "[cross_entropy]") {
  const Tensor logits = full({1, 4}, 1e9).requires_grad_();
  const Tensor loss = cross_entropy(logits, tensor({1}));
  loss.backward();
  CHECK(loss.item<double>() == Approx(std::log(4.0)));
  CHECK(allclose(logits.grad(), tensor({{0.25, -0.75, 0.25, 0.25}})));
}

TEST_CASE("the mean over ignored rows alone is NaN, and their gradient is zero", "[cross_entropy]") {
  const Tensor logits = ones({2, 2}).requires_grad_();
  const Tensor loss = cross_entropy(logits, tensor({-100, -100}));
  loss.backward();
  CHECK(std::isnan(loss.item<double>()));
  CHECK(numbers(logits.grad()) == Numbers{0, 0, 0, 0});
}

TEST_CASE("the class losses say what is wrong with their targets", "[cross_entropy]") {
  const Tensor scores = ones({2, 3});
  CHECK_THROWS_WITH(cross_entropy(scores, tensor({0, 3})),
                    "cross_entropy: target 3 is out of range for 3 classes");
  CHECK_THROWS_WITH(nll_loss(scores, tensor({-1, 0})), "nll_loss: target -1 is out of range for 3 classes");
  CHECK_THROWS_WITH(cross_entropy(ones({2, 0}), tensor({0, 0})),
                    ContainsSubstring("out of range for 0 classes"));
  CHECK_THROWS_WITH(cross_entropy(scores, tensor({0})), ContainsSubstring("targets of shape [2]"));
  CHECK_THROWS_WITH(cross_entropy(zeros({2, 5, 3}), zeros({2, 5}, kInt64)),
                    ContainsSubstring("classes lie along dimension 1"));
  CHECK_THROWS_WITH(cross_entropy(scores, zeros({2})), ContainsSubstring("int64 class indices, got float32"));
  CHECK_THROWS_WITH(cross_entropy(scores, zeros({2, 3}, kInt64)), ContainsSubstring("holds probabilities"));
  CHECK_THROWS_WITH(nll_loss(scores, tensor({0, 1}), ones({2})), ContainsSubstring("each of 3 classes"));
  CHECK_THROWS_WITH(nll_loss(scores, tensor({0, 1}), ones({3}).requires_grad_()),
                    ContainsSubstring("cannot require a gradient"));
}
