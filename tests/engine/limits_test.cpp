#include <pthread.h>

#include <future>
#include <memory>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

constexpr int kMillion = 1'000'000 / kSlowdown;
constexpr int64_t kMebibyte = int64_t{1} << 20U;

// A std::thread cannot choose the size of its stack.
Numbers on_small_stack(std::function<Numbers()> body) {
  std::packaged_task<Numbers()> task(std::move(body));
  const auto start = [](void* argument) -> void* {
    (*static_cast<decltype(task)*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, kMebibyte / 2) == 0);
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, start, &task) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return task.get_future().get();
}

// The last value and, if asked for, the gradient of a chain that starts at 1.
Numbers run_chain(int length, bool runs_backward, const std::function<Tensor(const Tensor&)>& link) {
  return on_small_stack([&] {
    const Tensor x = leaf({1});
    Tensor y = x.clone();
    for (int i = 0; i < length; ++i) y = link(y);
    if (runs_backward) y.backward();
    return Numbers{y.item<double>(), runs_backward ? x.grad().item<double>() : 1};
  });
}

}  // namespace

TEST_CASE("a chain of a million ops runs backward, or is dropped, on a small stack") {
  const bool runs_backward = GENERATE(false, true);
  const int64_t before = stats().live_bytes;
  CHECK(run_chain(kMillion, runs_backward, [](const Tensor& y) { return y + 1; }) ==
        Numbers{kMillion + 1, 1});
  CHECK(stats().live_bytes == before);
}

TEST_CASE("so do long chains of writes to slices, hooks, custom ops and checkpoints") {
  const auto same = [](TensorList values) { return values.vec(); };
  // Closures hold tensors, so freeing these chains passes through them.
  const std::vector<std::function<Tensor(const Tensor&)>> links = {
      [](const Tensor& y) { return y[0].add_(1), y; },
      [](const Tensor& y) {
        Tensor next = y + 1;
        next.register_hook([y](const Tensor&) {});
        return next;
      },
      [&](const Tensor& y) {
        return autograd::custom_op("same", y, same,
                                   [y](TensorList, TensorList, TensorList dy) { return dy.vec(); })[0] +
               1;
      },
      [](const Tensor& y) { return checkpoint([y] { return abs(y) + 1; }); }};
  const int64_t before = stats().live_bytes;
  constexpr int kLength = kIsSanitized ? 500 : 20'000;
  for (const auto& link : links) {
    for (const bool runs_backward : {false, true})
      CHECK(run_chain(kLength, runs_backward, link) == Numbers{kLength + 1, 1});
  }
  CHECK(stats().live_bytes == before);
}

TEST_CASE("an op may have thousands of inputs or results") {
  constexpr int64_t kCount = kMillion / 200;
  CHECK(on_small_stack([&] {
          const Tensor x = ones(kCount, requires_grad());
          stack(x.unbind()).sum().backward();
          return numbers(x.grad());
        }) == Numbers(kCount, 1));
}

TEST_CASE("a million forward passes without a backward leave nothing behind") {
  const Tensor w = leaf({1, 2});
  const int64_t before = stats().live_bytes;
  for (int i = 0; i < kMillion; ++i) cell("model", [&] { return exp(w * w); });
  CHECK(stats().live_bytes == before);
}

TEST_CASE("ten thousand structures leave the plan cache within its bound") {
  empty_cache();
  const Plans plans(PlanMode::Always);
  const Tensor x = leaf({2});
  const int64_t compiled = stats().plans_compiled, before = stats().live_bytes;
  constexpr int kStructures = 10'000 / kSlowdown;
  int wrong = 0;
  for (unsigned structure = 0; structure < kStructures; ++structure) {
    const CellGuard guard("structure");
    Tensor y = x;
    double slope = 1;
    for (unsigned bit = 0; bit < 14; ++bit) {
      const bool doubles = (structure >> bit & 1U) != 0;
      y = doubles ? y * 2 : y + x;
      slope = doubles ? slope * 2 : slope + 1;
    }
    wrong += autograd::grad(y, x)[0].item<double>() == slope ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(stats().plans_compiled - compiled >= kStructures);
  CHECK(stats().plan_cache_bytes <= 16 * kMebibyte);
  CHECK(stats().live_bytes == before);
  empty_cache();
  CHECK(stats().plan_cache_bytes == 0);
}

TEST_CASE("ten thousand shapes leave the allocator's cache within its bound") {
  empty_cache();
  const Stats before = stats();
  for (int shape = 0; shape < 10'000; shape += kSlowdown) {
    const Tensor x = ones({1 + shape % 100, 1 + shape / 100, 4}, requires_grad());
    matmul(x, ones({4, 4}, requires_grad())).relu().sum().backward();
  }
  // A step holds less than 1 MiB at a time.
  CHECK(stats().cached_bytes - before.cached_bytes <= (64 + 64 + 2) * kMebibyte);
  CHECK(stats().plans_compiled - before.plans_compiled <= 4);
  CHECK(stats().live_bytes == before.live_bytes);
}

TEST_CASE("an exception from a hook, a kernel or an allocation reaches the caller, and the next step works") {
  WITH_AND_WITHOUT_PLANS();
  const ThreadCount threads(3);
  const Tensor x = leaf({1, 2}), far = tensor({5});
  // The index is out of range, which only the kernel in its rule can see.
  const auto misindexed =
      autograd::register_primitive({.name = "misindexed",
                                    .forward = [](TensorList inputs) { return inputs[0].clone(); },
                                    .backward =
                                        [](TensorList inputs, const Tensor&, const Tensor& dy) {
                                          return std::vector<Tensor>{dy * dy.index_select(0, inputs[1]), {}};
                                        }});
  const std::vector<std::pair<std::function<Tensor(const Tensor&)>, std::string>> faults = {
      {[](const Tensor& h) {
         return h.register_hook([](const Tensor&) { throw std::logic_error("mine"); }), h;
       },
       "mine"},
      {[&](const Tensor& h) {
         return misindexed({h, far});
       },
       "out of range"},
      {[&](const Tensor& h) { return h.index_select(0, far); }, "out of range"},
      {[](const Tensor& h) {
         return h.expand({int64_t{1} << 54U, 2})[0];
       },
       "out of memory"},
      {[](const Tensor& h) {
         return exp(h.expand({int64_t{1} << 54U, 2}));
       },
       "out of memory"}};
  const int64_t before = stats().live_bytes;
  for (const auto& entry : faults) {
    const auto step = [&] { cell("Net", [&] { return entry.first(x * x); }).sum().backward(); };
    CHECK_THROWS_WITH(step(), ContainsSubstring(entry.second));
    CHECK(stats().live_bytes == before);
    (x * x).sum().backward();
    CHECK(take_grad(x) == Numbers{2, 4});
  }
  CHECK_THROWS_WITH(x.backward(), !ContainsSubstring("Net"));
}

TEST_CASE("a recorded gradient of many slices touches memory in proportion to their number") {
  const auto bytes_for = [](int64_t length) {
    const Tensor x = ones({length, 8}, requires_grad());
    Tensor h = zeros({8});
    for (int64_t t = 0; t < length; ++t) h = h + x[t].square();
    const Profiler profiler;
    const Tensor slope = autograd::grad(h.sum(), x, {}, true, true)[0];
    CHECK(equal(autograd::grad(slope.square().sum(), x)[0], 8 * x));
    int64_t bytes = 0;
    // An accumulation reports the whole sum as its result, although it adds to one slice.
    for (const ProfileRow& row : profiler.by_op())
      bytes += row.name.ends_with("select_gradient") ? 0 : row.bytes;
    return bytes;
  };
  CHECK(bytes_for(400) < 12 * bytes_for(40));
}

TEST_CASE("ops with tens of thousands of operands leave the plans of other cells alone", "[long]") {
  empty_cache();
  const Plans plans(PlanMode::Auto);
  const Tensor w = leaf({0.5});
  int64_t planned = 0;
  for (int step = 0; step < 3; ++step) {
    planned = stats().planned_records;
    CHECK(cat(std::vector<Tensor>(60'000 / kSlowdown + step, w)).requires_grad());
    Tensor h = w;
    for (int i = 0; i < 20; ++i) h = h + w;
    CHECK(autograd::grad(h, w)[0].item<double>() == 21);
  }
  CHECK(stats().planned_records > planned);
  constexpr int kCopies = 5000 / kSlowdown;
  CHECK(autograd::grad(cat(std::vector<Tensor>(kCopies, w)).sum(), w)[0].item<double>() == kCopies);
}

TEST_CASE("whatever converts to a tensor is an operand") {
  const Tensor x = leaf({3});
  CHECK((std::cref(x) * x - std::cref(x) / 3).item<double>() == 8);
  CHECK(x.item<double>() == 3);
}
