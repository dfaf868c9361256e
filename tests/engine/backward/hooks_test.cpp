#include <memory>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("hooks see the whole gradient in order, and may replace it, until they are removed") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1});
  const Tensor h = x * 3, loss = h * 2 + h * 5;
  Numbers seen;
  HookHandle doubling = h.register_hook([](const Tensor& gradient) { return gradient * 2; });
  HookHandle once;
  once = h.register_hook([&](const Tensor& gradient) {
    seen.push_back(gradient.item<double>());
    once.remove();
  });
  x.register_hook([&](const Tensor& gradient) { seen.push_back(gradient.item<double>()); });
  x.register_post_accumulate_grad_hook([&](const Tensor& total) { seen.push_back(total.item<double>()); });
  loss.backward({}, true);
  doubling.remove();
  doubling.remove();
  loss.backward();
  CHECK(seen == Numbers{14, 42, 42, 21, 63});
}

TEST_CASE("a hook stays with the value that an in-place op replaces") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1}), h = x * 3;
  Numbers seen;
  h.register_hook([&](const Tensor& gradient) { seen.push_back(gradient.item<double>()); });
  h.retain_grad();
  h.mul_(4);
  (h.sum() + (h * 2).sum()).backward();
  CHECK(seen == Numbers{12});
  CHECK(numbers(h.grad()) == Numbers{3});
  CHECK(numbers(x.grad()) == Numbers{36});
}

TEST_CASE("a hook may change its gradient in place, keep it, or return a buffer that it reuses") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1}), y = leaf({1}), buffer = zeros(1, kFloat64);
  const Tensor a = x.clone(), b = y.clone(), c = x.clone(), d = y.clone();
  Tensor kept;
  a.register_hook([&](const Tensor& gradient) { kept = gradient.mul_(10); });
  for (const Tensor& value : {c, d})
    value.register_hook([&](const Tensor& gradient) { return buffer.copy_(gradient); });
  (a + b + c * 100 + d * 1000).backward();
  CHECK(numbers(kept) == Numbers{10});
  CHECK(numbers(cat({x.grad(), y.grad()})) == Numbers{110, 1001});
}

TEST_CASE("a hook runs for the one result that it is on, and only if a pass needs that") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1, 2, 3}), w = leaf({2});
  const std::vector<Tensor> parts = x.unbind();
  Sizes calls(3);
  for (size_t i = 0; i < parts.size(); ++i)
    parts[i].register_hook([&calls, i](const Tensor&) { ++calls[i]; });
  const Tensor loss = parts[0] * w + parts[2];
  autograd::grad(loss, w, {}, true);
  CHECK(calls == Sizes{0, 0, 0});
  autograd::grad(loss, x);
  CHECK(calls == Sizes{1, 0, 1});
}

TEST_CASE("a hook on a weight that many products use sees all their terms") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor w = leaf({1, 0, 0, 1}), matrix = w.view({2, 2}), transposed = matrix.t();
  const Tensor row = ones({1, 2}, kFloat64);
  Numbers seen;
  for (const Tensor& value : {matrix, transposed})
    value.register_hook([&](const Tensor& gradient) { seen.push_back(gradient.sum().item<double>()); });
  matmul(matmul(matmul(matmul(row, transposed), transposed), matrix.t()), matrix).sum().backward();
  CHECK(seen == Numbers{8, 16});
  CHECK(numbers(w.grad()) == Numbers{4, 4, 4, 4});
}

TEST_CASE("what a hook computes is recorded with the gradient, and a hook may run backward itself") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({3}), y = x * x;
  HookHandle handle = y.register_hook([&](const Tensor& gradient) { return gradient * x; });
  const Tensor slope = autograd::grad(y, x, {}, true, true)[0];
  handle.remove();
  CHECK(numbers(autograd::grad(slope, x, {}, true)[0]) == Numbers{12});

  const Tensor other = leaf({5}), inner = other * other;
  y.register_hook([&](const Tensor& gradient) { return autograd::grad(inner, other, gradient)[0]; });
  y.backward();
  CHECK(numbers(x.grad()) == Numbers{60});
}

TEST_CASE("a cached plan neither skips, repeats nor keeps a hook") {
  const Plans plans(GENERATE(PlanMode::Auto, PlanMode::Always));
  const Tensor x = leaf({1});
  const auto calls = std::make_shared<int>(0);
  const int steps = 20'000 / kSlowdown;
  for (int step = 0; step < steps; ++step) {
    const Tensor h = x * 2;
    if (step % 2 == 1) h.register_hook([calls](const Tensor&) { ++*calls; });
    (h * 3).backward();
  }
  CHECK(*calls == steps / 2);
  CHECK(calls.use_count() == 1);
  CHECK(x.grad().item<int>() == 6 * steps);
}

TEST_CASE("a hook of the wrong kind is refused") {
  const Tensor x = leaf({1, 2}), h = x * 2;
  const std::vector<std::function<Tensor(const Tensor&)>> wrong = {
      [](const Tensor& gradient) { return gradient.sum(); },
      [](const Tensor& gradient) { return gradient.to(kFloat32); },
      [](const Tensor& gradient) { return gradient.unsqueeze_(0); }};
  for (const auto& hook : wrong) {
    HookHandle handle = h.register_hook(hook);
    CHECK_THROWS_WITH(h.sum().backward(), ContainsSubstring("a hook replaced a gradient of float64[2]"));
    handle.remove();
  }
  CHECK_THROWS_WITH(ones(1).register_hook(wrong[0]), ContainsSubstring("does not require a gradient"));
  CHECK_THROWS_WITH(h.register_post_accumulate_grad_hook(wrong[0]), ContainsSubstring("expected a leaf"));
  CHECK_THROWS_WITH(x.register_post_accumulate_grad_hook({}), ContainsSubstring("empty function"));
}

TEST_CASE("hooks run in one order wherever cells are cut") {
  const auto order_after = [](bool is_warm) {
    empty_cache();
    const Tensor a = leaf({1}), b = leaf({2});
    const auto prefix = [&] {
      Tensor h = a * 2;
      for (int i = 0; i < 9; ++i) h = h.sin();
      return h;
    };
    if (is_warm) prefix().cos().backward();
    std::string order;
    const Tensor h = prefix(), y = (h * b) * a;
    a.register_hook([&](const Tensor& /*gradient*/) { order += 'a'; });
    b.register_hook([&](const Tensor& /*gradient*/) { order += 'b'; });
    h.register_hook([&](const Tensor& /*gradient*/) { order += 'h'; });
    y.backward();
    return order;
  };
  CHECK(order_after(false) == "bha");
  CHECK(order_after(true) == "bha");
}
