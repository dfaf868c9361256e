#include "core/threads/parallel.hpp"

#include <tbb/info.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>

#include "core/failure.hpp"
#include "core/span.hpp"
#include "core/thread_state.hpp"
#include "core/threads/crew.hpp"
#include "core/threads/first_failure.hpp"
#include "core/threads/float_settings.hpp"
#include "core/threads/machine.hpp"
#include "eagre/runtime.hpp"

namespace eagre {
namespace {

// Far beyond any machine, so a larger count is a mistake.
constexpr int kMaxThreads = 4096;

int default_thread_count() {
  const char* setting = std::getenv("EAGRE_NUM_THREADS");
  if (setting == nullptr || *setting == '\0') return core::available_cores();
  char* end = nullptr;
  const int64_t count = std::strtol(setting, &end, 10);
  if (*end != '\0' || count < 1 || count > kMaxThreads) {
    fail("EAGRE_NUM_THREADS", "expected a number from 1 to ", kMaxThreads, ", got \"", setting, "\"");
  }
  return static_cast<int>(count);
}

class Threads {
 public:
  int count() {
    if (count_.load(std::memory_order_relaxed) == 0) [[unlikely]]
      set_count(default_thread_count());
    return count_.load(std::memory_order_relaxed);
  }

  void set_count(int count) {
    const std::scoped_lock lock(mutex_);
    count_ = count;
    current_ = nullptr;
  }

  // Made on first use, so that a program that never needs workers starts none.
  core::Crew& crew() {
    if (core::Crew* crew = current_.load(std::memory_order_acquire)) return *crew;
    const std::scoped_lock lock(mutex_);
    // TBB has no more workers than cores, and warns if asked for more.
    const int slots = std::min(count_.load(), tbb::info::default_concurrency());
    current_ = &crews_.try_emplace(slots, slots).first->second;
    return *current_;
  }

 private:
  std::mutex mutex_;
  std::atomic<int> count_ = 0;
  std::atomic<core::Crew*> current_ = nullptr;
  // A crew of an earlier size stays, because another thread may still be using it.
  std::map<int, core::Crew> crews_;
};

// Never destroyed, so that ops work in static destructors.
Threads& threads() {
  static auto* const instance = new Threads;
  return *instance;
}

}  // namespace

void set_num_threads(int count) {
  if (count < 1 || count > kMaxThreads)
    fail("set_num_threads", "expected 1 to ", kMaxThreads, " threads, got ", count);
  threads().set_count(count);
}

int get_num_threads() { return threads().count(); }

namespace core {

Crew& current_crew() { return threads().crew(); }

void parallel_tasks(int count, FunctionRef<void(int)> task) {
  ThreadState& caller = thread_state();
  const ThreadState task_state{.grad_enabled = false, .in_parallel = true, .scope = caller.scope};
  if (count == 1 || caller.in_parallel || threads().count() == 1) {
    const Override no_recording(caller.grad_enabled, false);
    for (int i = 0; i < count; ++i) task(i);
    return;
  }
  FirstFailure failure;
  const Activity* owner = Span::innermost();
  const auto run_one = [&](int i) {
    const Override state(thread_state(), task_state);
    try {
      const Span span = Span::task_of(owner);
      task(i);
    } catch (...) {
      failure.capture(i);
    }
  };
  const FloatSettings settings = FloatSettings::of_this_thread();
  threads().crew().run(count, [&](int share, int shares) {
    const FloatSettings own = settings.install();
    const auto start_of = [&](int64_t index) { return static_cast<int>(index * count / shares); };
    for (int i = start_of(share); i < start_of(share + 1); ++i) run_one(i);
    own.install();
  });
  failure.rethrow();
}

void split_among_threads(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> body) {
  const int64_t parts = thread_state().in_parallel
                            ? 1
                            : std::min<int64_t>(threads().count(), count / std::max<int64_t>(grain, 1));
  const auto start_of = [&](int64_t part) { return part * (count / parts) + std::min(part, count % parts); };
  if (parts > 0)
    parallel_tasks(static_cast<int>(parts), [&](int part) { body(start_of(part), start_of(part + 1)); });
}

}  // namespace core
}  // namespace eagre
