#include <cmath>
#include <functional>
#include <random>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("a saved result takes the place of its recomputation") {
  WITH_AND_WITHOUT_PLANS();
  const auto runs = std::make_shared<int>(0);
  const auto counted_exp = autograd::register_primitive(
      {.name = "counted_exp",
       .forward = [runs](TensorList inputs) { return ++*runs, exp(inputs[0]); },
       .backward = [](TensorList, const Tensor& y, const Tensor& dy) { return std::vector{dy * y}; }});
  const Tensor x = leaf({0});
  sin(counted_exp(x * 2)).backward();
  CHECK(*runs == 1);
  CHECK(x.grad().item<double>() == Approx(2 * std::cos(1)));
}

TEST_CASE("a value that no rule reads is freed at once, and the others by backward") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = ones(1000, requires_grad());
  const int64_t before = stats().live_bytes;
  const auto arrays_held = [&] { return (stats().live_bytes - before) / 4000; };
  const Tensor linear = (-(x + x) * 3 - 1).view({10, 100}).t().sum();
  CHECK(arrays_held() == 0);
  // The rule of exp reads its result, which is also what that of sin reads.
  const Tensor loss = sin(exp(x + x)).sum();
  CHECK(arrays_held() == 1);
  autograd::grad(loss, x);
  CHECK(arrays_held() == 0);
}

TEST_CASE("nearly all records of a steady loop are planned, with cells or without") {
  empty_cache();
  const Plans plans(PlanMode::Auto);
  const bool has_cells = GENERATE(false, true);
  const Tensor w = ones({4, 4}, requires_grad()), bias = ones(4, requires_grad());
  const auto step = [&](int length) {
    Tensor h = ones({1, 4});
    const auto advance = [&] { h = tanh(linear(h, w, bias)) * sigmoid(h) + h.square() * 0.1 - h.mean(); };
    for (int i = 0; i < length; ++i) has_cells ? cell("step", advance) : advance();
    h.sum().backward();
  };
  for (int length = 40; length < 43; ++length) step(length);
  const Stats before = stats();
  // Each of these lengths is new.
  for (int length = 120; length < 124; ++length) step(length);
  const int64_t planned = stats().planned_records - before.planned_records;
  CHECK(planned >= 9 * (stats().unplanned_records - before.unplanned_records));
  CHECK(planned > 0);
}

TEST_CASE("a new random tree at every step is planned without cells, and no bit changes") {
  empty_cache();
  const Tensor w = (arange(32, kFloat32).view({4, 8}).sin() * 0.5).requires_grad_();
  const auto gradient_for = [&](unsigned seed, PlanMode mode) {
    const Plans plans(mode);
    std::minstd_rand random(seed);
    const std::function<Tensor(size_t)> tree = [&](size_t leaves) {
      if (leaves == 1) return w.sum(1).tanh();
      const size_t split = 1 + random() % (leaves - 1);
      const Tensor left = tree(split), right = tree(leaves - split);
      return linear(cat({left, right}), w).sigmoid() * left + right;
    };
    return autograd::grad(tree(50).sum(), w)[0];
  };
  for (unsigned seed = 1; seed < 12; ++seed) gradient_for(seed, PlanMode::Auto);
  const Stats before = stats();
  const Tensor planned = gradient_for(100, PlanMode::Auto);
  CHECK(stats().planned_records - before.planned_records >=
        9 * (stats().unplanned_records - before.unplanned_records));
  CHECK(equal(planned, gradient_for(100, PlanMode::Never)));
}

TEST_CASE("a number or a size that changes at each step needs no new plan") {
  empty_cache();
  const Plans plans(PlanMode::Always);
  const auto is_right = [](int step) {
    const Tensor x = ones(step, requires_grad());
    (x * step).sum().backward();
    return equal(x.grad(), full(step, step, kFloat32));
  };
  REQUIRE(is_right(2));
  const Stats before = stats();
  int wrong = 0;
  for (int step = 3; step <= 10'000; step += kSlowdown) wrong += is_right(step) ? 0 : 1;
  CHECK(wrong == 0);
  CHECK(stats().plans_compiled == before.plans_compiled);
  CHECK(stats().plan_cache_bytes == before.plan_cache_bytes);
}

TEST_CASE("programs that differ only in wiring, broadcasting or what is wanted have plans of their own") {
  const Plans plans(PlanMode::Always);
  const auto gradient = [](const Tensor& a, const Tensor& b, const Tensor& wanted) {
    return numbers(autograd::grad(cell("product", [&] { return (a * b).sum(); }), wanted)[0]);
  };
  const Tensor x = leaf({1, 2}), y = leaf({3, 4}), one = leaf({5});
  CHECK(gradient(x, y, x) == Numbers{3, 4});
  CHECK(gradient(x, y, y) == Numbers{1, 2});
  CHECK(gradient(x, x, x) == Numbers{2, 4});
  CHECK(gradient(x, one, one) == Numbers{3});
  CHECK(gradient(one, one.detach(), one) == Numbers{5});
  CHECK(gradient(x, y.detach(), x) == Numbers{3, 4});
}

TEST_CASE("a cell is right after a call without recording, and after its weights change in place") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor w = ones({8, 8, 3, 3}, requires_grad()), x = ones({1, 8, 3, 3}, requires_grad());
  const auto loss = [&] { return cell("layer", [&] { return conv2d(x, w).sum(); }); };
  for (const double weight : {1, 2}) {
    {
      const NoGradGuard off;
      w.fill_(weight);
      CHECK(loss().item<double>() == 576 * weight);
    }
    loss().backward();
    CHECK(take_grad(w) == Numbers(576, 1));
    CHECK(take_grad(x) == Numbers(72, 8 * weight));
  }
}

TEST_CASE("two dropouts of one input keep their own masks") {
  WITH_AND_WITHOUT_PLANS();
  manual_seed(0);
  const Tensor x = ones(256, requires_grad());
  for (int step = 0; step < 3; ++step) {
    const Tensor y = cell("twice", [&] { return dropout(x, 0.5, true) - dropout(x, 0.5, true); });
    y.sum().backward();
    CHECK(y.abs().max().item<float>() == 2);
    CHECK(take_grad(x) == numbers(y));
  }
}

TEST_CASE("plans keep the gradients at the edges, NaN included") {
  WITH_AND_WITHOUT_PLANS();
  const auto gradient = [](const Numbers& at, const std::function<Tensor(const Tensor&)>& function) {
    const Tensor x = leaf(at);
    function(x).sum().backward();
    return numbers(x.grad());
  };
  const Numbers leaking = gradient({0, 4}, [](const Tensor& x) { return where(x > 0, log(x), 3 * x); });
  CHECK((std::isnan(leaking[0]) && leaking[1] == 0.25));
  const auto masked = [](const Tensor& x) { return where(x > 0, log(where(x > 0, x, 1)), 3 * x); };
  CHECK(gradient({0, 4}, masked) == Numbers{3, 0.25});

  const auto product = [](const Tensor& x) { return x.prod(); };
  CHECK(gradient({5, 0, -2}, product) == Numbers{0, -10, 0});
  CHECK(gradient({0, 7, 0}, product) == Numbers{0, 0, 0});

  const Numbers uneven = gradient({2, -1}, [](const Tensor& x) { return softmax(x, 0)[0]; });
  CHECK((uneven[0] == Approx(0.0451767) && uneven[1] == Approx(-0.0451767)));
}
