#include <dlfcn.h>
#include <sched.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <cfenv>
#include <filesystem>
#include <iterator>
#include <limits>
#include <string_view>

#include "host/fresh_process.hpp"

using testing::large_step;

namespace {

int64_t running_threads() {
  using Entries = std::filesystem::directory_iterator;
  constexpr int64_t kEmulatorThreads = std::string_view(EAGRE_EMULATOR).empty() ? 0 : 1;
  return std::distance(Entries("/proc/self/task"), Entries()) - kEmulatorThreads;
}

// Flushing to zero and treating inputs as zero each lose this number.
bool keeps_subnormals() {
  volatile float tiny = std::numeric_limits<float>::denorm_min();
  tiny = tiny * 2;
  return tiny != 0;
}

}  // namespace

PROCESS_CASE(lazy_threads, "no thread starts until there is work to share") {
  CHECK(running_threads() == 1);
  eagre::nn::Linear model(4, 4);
  eagre::optim::Adam optimizer(model.parameters());
  for (int step = 0; step < 5; ++step) {
    eagre::tanh(model(eagre::randn({8, 4}))).sum().backward();
    optimizer.step();
  }
  CHECK(running_threads() == 1);

  const int threads = eagre::get_num_threads();
  eagre::set_num_threads(1);
  CHECK(large_step());
  CHECK(running_threads() == 1);

  eagre::set_num_threads(threads);
  CHECK(large_step());
  CHECK((running_threads() > 1) == (threads > 1));
}

PROCESS_CASE(affinity, "a process that is pinned to one core uses one thread") {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  REQUIRE(sched_setaffinity(0, sizeof(one), &one) == 0);
  CHECK(eagre::get_num_threads() == 1);
  CHECK(large_step());
  CHECK(running_threads() == 1);
}

PROCESS_CASE(floating_point, "the floating-point environment stays as the host has it") {
  CHECK(std::fegetround() == FE_TONEAREST);
  for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_TONEAREST}) {
    CHECK(keeps_subnormals());
    std::fesetround(rounding);
    CHECK(large_step());
    CHECK(std::fegetround() == rounding);
  }
  CHECK(keeps_subnormals());
}

PROCESS_CASE(tbb_settings, "the host's TBB settings stay and its tasks may train") {
  const auto limit = [] {
    return tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  };
  const size_t limit_before = limit();
  const int concurrency_before = tbb::this_task_arena::max_concurrency();
  for (const int threads : {2, 1}) {
    eagre::set_num_threads(threads);
    std::atomic<int> right = 0;
    tbb::parallel_for(0, 3, [&](int) { right += large_step() ? 1 : 0; });
    CHECK(right == 3);
    CHECK(limit() == limit_before);
    CHECK(tbb::this_task_arena::max_concurrency() == concurrency_before);
  }
}

PROCESS_CASE(tbb_limit, "work finishes when the host allows TBB no workers") {
  const tbb::global_control no_workers(tbb::global_control::max_allowed_parallelism, 1);
  eagre::set_num_threads(2);
  CHECK(large_step());
}

PROCESS_CASE(openmp_settings, "the host's OpenMP thread count stays") {
  void* openmp = dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL);
  REQUIRE(openmp != nullptr);
  reinterpret_cast<void (*)(int)>(dlsym(openmp, "omp_set_num_threads"))(7);
  eagre::set_num_threads(2);
  CHECK(large_step());
  CHECK(reinterpret_cast<int (*)()>(dlsym(openmp, "omp_get_max_threads"))() == 7);
}
