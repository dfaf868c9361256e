#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("a checkpoint gives the same bits, with the same random numbers, however it is nested") {
  WITH_AND_WITHOUT_PLANS();
  const auto run = [](int depth) {
    manual_seed(1);
    const Tensor w = randn({8, 8}, requires_grad());
    const auto layer = [w](const Tensor& x) {
      return dropout(tanh(matmul(x, w.t())), 0.5, true).relu_() + x;
    };
    const auto inner = [=](const Tensor& x) {
      return depth > 1 ? checkpoint([=] { return layer(x); }) : layer(x);
    };
    const auto block = [=](const Tensor& x) { return layer(inner(layer(x))); };
    Tensor h = randn({4, 8});
    for (int i = 0; i < 2; ++i) h = depth > 0 ? checkpoint([=] { return block(h); }) : block(h);
    const Tensor loss = h.square().sum();
    loss.backward({}, true);
    autograd::grad(loss, w, {}, true, true)[0].square().sum().backward();
    return numbers(cat({w.grad().flatten(), rand(1)}));
  };
  const Numbers plain = run(0);
  CHECK(run(1) == plain);
  CHECK(run(2) == plain);
}

TEST_CASE("a checkpoint keeps no intermediate value, and runs again only once") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = ones(1000, requires_grad());
  const int64_t before = stats().live_bytes;
  int runs = 0;
  const auto [first, second] = checkpoint([x, &runs] {
    ++runs;
    const Tensor h = sin(exp(sin(x)));
    return std::pair(h.sum(), cos(h).sum());
  });
  CHECK(stats().live_bytes - before == 2 * sizeof(float));
  first.backward({}, true);
  second.backward();
  CHECK(runs == 2);
}

TEST_CASE("a hook within a checkpoint runs once") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({2});
  checkpoint([x] {
    const Tensor h = x * x;
    h.register_hook([](const Tensor& gradient) { return gradient * 10; });
    return h * h;
  }).backward();
  CHECK(numbers(x.grad()) == Numbers{320});
}

TEST_CASE("a checkpoint that would compute something else is an error") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1, 2});
  double scale = 1;
  const Tensor shift = ones(2, kFloat64);
  const auto body = [&] { return sin(x * scale + shift).sum(); };
  const std::vector<std::function<void()>> changes = {[&] { scale = 2; }, [&] { shift.add_(1); },
                                                      [&] { x.detach().add_(1); }};
  for (const auto& change : changes) {
    const Tensor loss = checkpoint(body);
    change();
    CHECK_THROWS_WITH(loss.backward(), ContainsSubstring("computed other values"));
  }
  CHECK_FALSE(x.grad().defined());
}

TEST_CASE("an exception from a recomputation reaches the caller") {
  const Tensor x = leaf({2});
  bool fails = false;
  const Tensor y = checkpoint([&] {
    const Tensor h = x * x;
    return fails ? throw std::logic_error("body") : h * h;
  });
  fails = true;
  CHECK_THROWS_AS(y.backward({}, true), std::logic_error);
  fails = false;
  y.backward();
  CHECK(numbers(x.grad()) == Numbers{32});
}

TEST_CASE("what a checkpoint writes in place is written once, however it is nested") {
  WITH_AND_WITHOUT_PLANS();
  const auto run = [](int depth) {
    nn::BatchNorm1d norm(1);
    const Tensor x = tensor({{1.F}, {4.F}}, requires_grad()), average = zeros(1), scratch = zeros({2, 1});
    const auto layer = [&](const Tensor& h) {
      average.lerp_(h.detach().mean(0), 0.5);
      return norm(h * scratch.copy_(h.detach()).clone()).exp();
    };
    const auto inner = [&](const Tensor& h) {
      return depth > 1 ? checkpoint([&, h] { return layer(h); }) : layer(h);
    };
    Tensor h = x;
    for (int i = 0; i < 2; ++i)
      h = depth > 0 ? checkpoint([&, h] { return sin(inner(h * 2)); }) : sin(inner(h * 2));
    h.sum().backward();
    std::vector<Tensor> state{x.grad().flatten(), average, scratch.flatten()};
    for (const Tensor& buffer : norm.buffers()) state.push_back(buffer.flatten().to(kFloat32));
    return numbers(cat(state));
  };
  const Numbers plain = run(0);
  CHECK(run(1) == plain);
  CHECK(run(2) == plain);
}

TEST_CASE("a write to what a checkpoint has captured leaks nothing, and keeps the gradient right") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor w = leaf({0, 0});
  const std::vector<std::function<Tensor()>> programs = {
      [&] {
        Tensor h = w * 1;
        h += checkpoint([h] { return h * h + h; });
        return h;
      },
      [&] {
        Tensor rows = zeros({2, 2}, kFloat64);
        rows[1] = checkpoint([w, first = rows[0]] { return exp(first + w * 2); });
        return rows;
      },
      [&] {
        Tensor h = w * 1;
        checkpoint([h] { return h.add_(exp(h * 1)); });
        return h;
      }};
  for (const auto& program : programs) {
    CAPTURE(&program - programs.data());
    program().sum().backward();
    CHECK(take_grad(w) == Numbers{2, 2});
    const int64_t before = stats().live_bytes;
    program();
    CHECK(stats().live_bytes == before);
  }
}

TEST_CASE("a checkpoint that fills a buffer of its own still drops its values") {
  const Tensor x = ones(1000, requires_grad());
  const int64_t before = stats().live_bytes;
  const Tensor y = checkpoint([x] {
    Tensor totals = zeros(2);
    for (int i = 0; i < 2; ++i) totals[i] = sin(exp(x)).sum();
    return totals;
  });
  CHECK(stats().live_bytes - before < 100);
}
