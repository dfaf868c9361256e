#include "core/threads/parallel.hpp"
#include "core/threads/float_settings.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "core/thread_state.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre::core;
using testing::ThreadCount;

TEST_CASE("a parallel loop visits each index once, in ranges of at least the grain") {
  const ThreadCount threads(GENERATE(1, 2, 5));
  constexpr int64_t kGrain = 10;
  for (const int64_t count : {0, 1, 19, 20, 21, 1003}) {
    std::vector<int> visits(count);
    std::atomic<int> short_ranges = 0;
    parallel_for(count, kGrain, [&](int64_t begin, int64_t end) {
      if (end - begin < std::min(kGrain, count)) ++short_ranges;
      for (int64_t i = begin; i < end; ++i) ++visits[i];
    });
    CHECK(std::ranges::count(visits, 1) == count);
    CHECK(short_ranges == 0);
  }
}

TEST_CASE("the failure of the lowest-numbered task reaches the caller, and the arena lives on") {
  const ThreadCount threads(GENERATE(1, 4));
  const auto fail_from_three = [](int task) {
    if (task >= 3) throw std::runtime_error(std::to_string(task));
  };
  CHECK_THROWS_WITH(parallel_tasks(8, fail_from_three), "3");
  std::atomic<int> total = 0;
  parallel_tasks(8, [&](int task) { total += task; });
  CHECK(total == 28);
}

TEST_CASE("tasks do not record, and the loops inside them stay on their thread") {
  const ThreadCount threads(GENERATE(1, 4));
  std::atomic<int> faults = 0;
  parallel_tasks(4, [&](int /*task*/) {
    const std::thread::id outer = std::this_thread::get_id();
    parallel_for(100, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
      if (thread_state().grad_enabled || std::this_thread::get_id() != outer) ++faults;
    });
  });
  CHECK(faults == 0);
  CHECK(thread_state().grad_enabled);
}

TEST_CASE("several threads of the program share the arena") {
  const ThreadCount threads(2);
  std::atomic<int64_t> visited = 0;
  std::array<std::thread, 4> callers;
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int i = 0; i < 50; ++i)
        parallel_for(100, 1, [&](int64_t begin, int64_t end) { visited += end - begin; });
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(visited == 4 * 50 * 100);
}

TEST_CASE("a thread count below one is refused") {
  const ThreadCount threads(3);
  CHECK_THROWS_WITH(eagre::set_num_threads(0), ContainsSubstring("set_num_threads: expected 1 to"));
  CHECK(eagre::get_num_threads() == 3);
}

TEST_CASE("workers have the floating-point settings that their caller has now") {
  const ThreadCount threads(2);
  for (const int rounding : {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(rounding);
    const FloatSettings settings = FloatSettings::of_this_thread();
    std::atomic<int> others = 0;
    for (int round = 0; round < 50; ++round) {
      parallel_tasks(2, [&](int /*task*/) {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
        others += FloatSettings::of_this_thread() == settings ? 0 : 1;
      });
    }
    CHECK(others == 0);
  }
}

#if defined(__x86_64__) || defined(__aarch64__)
TEST_CASE("flushing to zero ends on the workers when it ends on their caller") {
  const ThreadCount threads(2);
  const FloatSettings settings = FloatSettings::of_this_thread();
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON);
#else
  asm volatile("msr fpcr, %0" : : "r"(uint64_t{1} << 24U));  // The FZ bit.
#endif
  const eagre::Tensor tiny = eagre::full({1 << 18}, 1e-30);
  const auto flushed = [&] { return (tiny * 1e-10 == 0).sum().item<int64_t>(); };
  const int64_t while_on = flushed();
  settings.install();
  CHECK(while_on == tiny.numel());
  CHECK(flushed() == 0);
}
#endif
