#include <cmath>
#include <thread>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("gradients add up over backward passes, and a graph is kept only if asked") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1, 2});
  const Tensor loss = (x * x).sum();
  loss.backward({}, true);
  loss.backward();
  CHECK(numbers(x.grad()) == Numbers{4, 8});
  CHECK_THROWS_WITH(loss.backward(), ContainsSubstring("retain_graph"));
  CHECK(numbers(x.grad()) == Numbers{4, 8});
}

TEST_CASE("grad reaches intermediates, and leaves every grad() alone") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1, 2}), unused = leaf({0});
  const Tensor h = x * 3;
  h.retain_grad();
  const Tensor loss = (h * h).sum();
  const auto gradients = autograd::grad(loss, {h, x, unused, loss}, {}, true, false, true);
  CHECK(numbers(gradients[0]) == Numbers{6, 12});
  CHECK(numbers(gradients[1]) == Numbers{18, 36});
  CHECK_FALSE(gradients[2].defined());
  CHECK(numbers(gradients[3]) == Numbers{1});
  CHECK_FALSE((x.grad().defined() || h.grad().defined()));
  CHECK_THROWS_WITH(autograd::grad(loss, unused, {}, true), ContainsSubstring("allow_unused"));
  loss.backward();
  CHECK(numbers(h.grad()) == Numbers{6, 12});
}

TEST_CASE("backward takes several outputs, and fills only the inputs that it is given") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor a = leaf({1, 2}), b = leaf({3, 4});
  const Tensor product = a * b;
  autograd::backward({product, product.sum(), a}, {tensor({10.0, 100.0}), {}, ones(2)}, {}, false,
                     {a, product});
  CHECK(numbers(a.grad()) == Numbers{34, 405});
  CHECK(numbers(product.grad()) == Numbers{11, 101});
  CHECK_FALSE(b.grad().defined());
}

TEST_CASE("backward says what is wrong with its arguments") {
  const Tensor x = leaf({1, 2});
  CHECK_THROWS_WITH((x * 2).backward(), ContainsSubstring("needs a gradient of that shape"));
  CHECK_THROWS_WITH((x * 2).backward(ones(3)), ContainsSubstring("[3] was given"));
  CHECK_THROWS_WITH(ones(1).backward(), ContainsSubstring("output 0 does not require"));
  CHECK_THROWS_WITH(autograd::grad(x.sum(), ones(1)), ContainsSubstring("input 0 does not require"));
  CHECK_THROWS_WITH(arange(3).requires_grad_(), ContainsSubstring("floating-point"));
  CHECK_THROWS_WITH((x * 2).requires_grad_(false), ContainsSubstring("only a leaf"));
}

TEST_CASE("no gradient that the user holds shares memory, except with a seed that was given to grad") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor a = leaf({1, 2}), b = leaf({3, 4}), seed = ones(2, kFloat64);
  CHECK(autograd::grad(a + b, a, seed)[0].is_alias_of(seed));
  for (const Tensor& gradient : autograd::grad((a + b) * 2, {a, b, a}, seed))
    CHECK(numbers(gradient.mul_(5)) == Numbers{10, 10});
  const auto gradients = autograd::grad((a + b).sum(), {a, b, a});
  for (const Tensor& gradient : gradients) CHECK(numbers(gradient.mul_(5)) == Numbers{5, 5});
  (a + b).backward(seed);
  a.grad().mul_(2);
  CHECK(numbers(seed) == Numbers{1, 1});

  // The seed is a gradient that the pass itself adds to.
  (a + b).backward(a.grad());
  CHECK(take_grad(a) == Numbers{4, 4});
  CHECK(take_grad(b) == Numbers{3, 3});
}

TEST_CASE("detach and stop_gradient cut the graph, and a frozen leaf takes no gradient") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({3}), frozen = leaf({1});
  const Tensor loss = x * x.detach() + stop_gradient(x * x) + (x * x).detach_() + frozen * 2;
  frozen.requires_grad_(false);
  loss.backward();
  CHECK(numbers(x.grad()) == Numbers{3});
  CHECK_FALSE(frozen.grad().defined());
}

TEST_CASE("the guards nest, and inference mode outranks them") {
  const Tensor x = leaf({1});
  {
    const NoGradGuard off;
    CHECK_FALSE((x * 2).requires_grad());
    const AutoGradMode on(true);
    CHECK((x * 2).requires_grad());
  }
  Tensor constant;
  {
    const InferenceMode inference;
    const AutoGradMode on(true);
    constant = x * 2;
    CHECK_FALSE(constant.requires_grad());
  }
  (x * constant).backward();
  CHECK(numbers(x.grad()) == Numbers{2});
}

TEST_CASE("no-grad holds on the pool's threads, and not on another of the program's") {
  const ThreadCount threads(3);
  const NoGradGuard off;
  for (const int64_t size : {10, 1'000'000 / kSlowdown * 4}) {
    const Tensor weights = ones(size, requires_grad());
    weights.mul_(2);
    CHECK((weights.is_leaf() && weights.requires_grad() && weights.min().item<float>() == 2));
  }
  bool records = false;
  std::thread([&] { records = (leaf({1}) * 2).requires_grad(); }).join();
  CHECK(records);
}

TEST_CASE("gradients go to the fifth order") {
  WITH_AND_WITHOUT_PLANS();
  const double at = 0.3, t = std::tanh(at), s = 1 - t * t;
  // The function, and its fifth derivative at that point.
  const std::vector<std::pair<std::function<Tensor(const Tensor&)>, double>> cases = {
      {[](const Tensor& x) { return x.pow(6); }, 720 * at},
      {[](const Tensor& x) { return exp(x) * sin(x); }, -4 * std::exp(at) * (std::sin(at) + std::cos(at))},
      {[](const Tensor& x) { return 1 / (1 + x); }, -120 / std::pow(1 + at, 6)},
      {[](const Tensor& x) { return tanh(x); }, 8 * s * (2 - 15 * t * t * s)},
      {[](const Tensor& x) {
         return linear(x.view({1, 1}).clone().tanh_(), ones({2, 1}, kFloat64)).mean();
       },
       8 * s * (2 - 15 * t * t * s)},
      {[](const Tensor& x) { return checkpoint([x] { return log(x * 2); }); }, 24 / std::pow(at, 5)}};
  for (const auto& [function, expected] : cases) {
    const Tensor x = leaf({at});
    Tensor derivative = function(x);
    for (int order = 0; order < 5; ++order) derivative = autograd::grad(derivative, x, {}, true, true)[0];
    CHECK(derivative.item<double>() == Approx(expected).epsilon(1e-10));
  }
}

TEST_CASE("a loss on the fourth derivative of a network has the gradient that finite differences give") {
  WITH_AND_WITHOUT_PLANS();
  const auto residual = [](const std::vector<Tensor>& weights) {
    const Tensor x = leaf({-0.4, 0.7});
    Tensor u = matmul(tanh(outer(x, weights[0])), weights[1]);
    for (int order = 0; order < 4; ++order) u = autograd::grad(u.sum(), x, {}, true, true)[0];
    return std::vector{u.square().mean()};
  };
  CHECK(autograd::gradcheck(residual, {leaf({0.5, -0.8}), leaf({0.9, 0.3})}));
}

TEST_CASE("a gradient that has a graph goes with its leaf") {
  WITH_AND_WITHOUT_PLANS();
  const bool is_checkpointed = GENERATE(false, true);
  const int64_t before = stats().live_bytes;
  {
    const Tensor x = leaf({3});
    const auto cube = [x] { return x * x * x; };
    const Tensor y = is_checkpointed ? checkpoint(cube) : cube();
    y.retain_grad();
    y.backward({}, {}, true);
    CHECK(numbers(x.grad()) == Numbers{27});
    CHECK(numbers(autograd::grad(x.grad(), x, {}, true)[0]) == Numbers{18});
  }
  CHECK(stats().live_bytes == before);
}

TEST_CASE("anomaly mode names the op that first gives NaN, its cells and their lines") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({0});
  const auto root = [&] { return cell("root", [&] { return sqrt(x * 2) * 0; }); };
  const int line = __LINE__;
  const Tensor loss = cell("Net", root);
  CHECK_NOTHROW(loss.backward({}, true));
  CHECK(std::isnan(take_grad(x)[0]));

  const autograd::DetectAnomalyGuard guard;
  CHECK_THROWS_WITH(loss.backward(), ContainsSubstring("sqrt: its gradient holds NaN") &&
                                         ContainsSubstring("(in Net/root)") &&
                                         ContainsSubstring("backward_test.cpp:" + std::to_string(line - 1)) &&
                                         ContainsSubstring("backward_test.cpp:" + std::to_string(line + 1)));
  CHECK_FALSE(x.grad().defined());
  exp(x).backward();
  CHECK(numbers(x.grad()) == Numbers{1});
}
