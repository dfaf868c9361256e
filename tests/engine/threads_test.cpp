#include <atomic>
#include <future>
#include <latch>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

constexpr int kThreads = 4;
constexpr int kSteps = kIsSanitized ? 20 : 500;

// Runs `body` on several threads that start together, and passes on their exceptions.
void on_each_thread(const std::function<void(int)>& body) {
  std::latch start(kThreads);
  std::vector<std::future<void>> threads;
  threads.reserve(kThreads);
  for (int index = 0; index < kThreads; ++index) {
    threads.push_back(std::async(std::launch::async, [&, index] {
      start.arrive_and_wait();
      body(index);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

// The weights after a few steps. With many `rows`, ops are split among threads.
Tensor train(uint64_t seed, int64_t rows, int steps) {
  const RandomStreamGuard stream(seed);
  const Tensor table = randn({50, 32}, requires_grad()), w = (randn({32, 32}) * 0.2).requires_grad_();
  for (int step = 0; step < steps; ++step) {
    Tensor h = embedding(table, randint(50, {rows}));
    for (int layer = 0; layer < 2; ++layer)
      h = cell("layer", [&] { return dropout(tanh(linear(h, w)), 0.1, true) + h; });
    cross_entropy_loss(h, randint(32, {rows})).backward();
    for (const Tensor& weights : {table, w})
      weights.detach().sub_(std::exchange(weights.mutable_grad(), {}), 0.1);
  }
  return cat({table, w}).detach();
}

}  // namespace

TEST_CASE("a run repeats bit for bit whatever is cached, and agrees on 1, 3 and 16 threads", "[threads]") {
  const int64_t rows = kIsSanitized ? 600 : 6000;
  Tensor on_one_thread;
  for (const int count : {1, 3, 16}) {
    const ThreadCount threads(count);
    empty_cache();
    const Tensor weights = train(1, rows, 2);
    CHECK(equal(train(1, rows, 2), weights));
    if (count == 1) on_one_thread = weights;
    CHECK(allclose(weights, on_one_thread, 1e-5, 1e-6));
  }
}

TEST_CASE("threads that train their own models get what each gets alone", "[threads]") {
  const ThreadCount threads(GENERATE(1, 3));
  const auto job = [](int index) { return index == 0 ? train(0, 1100, 2) : train(index, 8, kSteps / 5); };
  std::vector<Tensor> together(kThreads);
  empty_cache();
  on_each_thread([&](int index) {
    together[index] = job(index);
    empty_cache();
  });
  for (int index = 0; index < kThreads; ++index) CHECK(equal(together[index], job(index)));
}

TEST_CASE("threads add to shared leaves, while hooks come and go", "[threads]") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor w = leaf({1, 2});
  std::atomic<int> calls = 0;
  w.register_post_accumulate_grad_hook([&](const Tensor&) { ++calls; });
  on_each_thread([&](int) {
    for (int step = 0; step < kSteps; ++step) {
      HookHandle handle = w.register_hook([](const Tensor& gradient) { return gradient.clone(); });
      (w * w).sum().backward();
      handle.remove();
    }
  });
  CHECK(calls == kThreads * kSteps);
  CHECK(numbers(w.grad()) == Numbers{2 * kThreads * kSteps, 4 * kThreads * kSteps});
}

TEST_CASE("threads share a retained graph, a checkpoint and a view whose base has changed", "[threads]") {
  WITH_AND_WITHOUT_PLANS();
  for (int round = 0; round < kSteps / 5; ++round) {
    const Tensor w = leaf({1, 2});
    const Tensor base = checkpoint([w] { return (w + w) * w; }), view = base[1];
    base.mul_(3);
    on_each_thread([&](int) { (view * view).backward({}, true); });
    REQUIRE(numbers(w.grad()) == Numbers{0, 2 * 24 * 24 * kThreads});
  }
}

TEST_CASE("of the threads that race to free one graph, one succeeds", "[threads]") {
  const Tensor w = leaf({3}), loss = w * w;
  std::atomic<int> refused = 0;
  on_each_thread([&](int) {
    try {
      loss.backward();
    } catch (const Error&) {
      ++refused;
    }
  });
  CHECK(refused == kThreads - 1);
  CHECK(numbers(w.grad()) == Numbers{6});
}

TEST_CASE("a graph may be built on several threads, and differentiated on another", "[threads]") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor w = leaf({1});
  std::vector<Tensor> parts(kThreads, w);
  for (int round = 0; round < 3; ++round) {
    const std::vector<Tensor> earlier = parts;
    on_each_thread(
        [&](int index) { parts[index] = earlier[index].clone().mul_(earlier[(index + 1) % kThreads]); });
  }
  cat(parts).sum().backward();
  CHECK(numbers(w.grad()) == Numbers{8 * kThreads});
}
