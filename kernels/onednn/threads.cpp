#include "kernels/onednn/threads.hpp"

#include "core/thread_state.hpp"
#include "core/threads/float_settings.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/runtime.hpp"

#if DNNL_CPU_RUNTIME == DNNL_RUNTIME_THREADPOOL
#include <oneapi/dnnl/dnnl_threadpool.hpp>
#else
#include <dlfcn.h>
#endif

namespace eagre::kernels::onednn {
namespace {

#if DNNL_CPU_RUNTIME == DNNL_RUNTIME_THREADPOOL

class ArenaPool final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  int get_num_threads() const override { return eagre::get_num_threads(); }
  // True only inside oneDNN's own loops: a primitive that starts on a worker must still split its work.
  bool get_in_parallel() const override { return inside_loop; }
  uint64_t get_flags() const override { return 0; }
  void parallel_for(int count, const std::function<void(int, int)>& body) override {
    core::parallel_tasks(count, [&](int index) {
      const core::Override inside(inside_loop, true);
      body(index, count);
    });
  }
#if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 311
  void wait() override {}
#endif

 private:
  static inline thread_local bool inside_loop = false;
};

dnnl::stream stream_on_workers() {
  static auto* const pool = new ArenaPool;
  return dnnl::threadpool_interop::make_stream(engine(), pool);
}

// Sets how many threads the calling thread's primitives divide their work for, and returns the last setting.
int exchange_thread_count(int count) {
  int previous = count;
#if DNNL_VERSION_MAJOR >= 3
  dnnl_threadpool_interop_get_max_concurrency(&previous);
  dnnl_threadpool_interop_set_max_concurrency(count);
#endif
  return previous;
}

#else

// OpenMP is looked up rather than linked, since it has to be the runtime that oneDNN brought along.
int exchange_thread_count(int count) {
  static const auto get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  static const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (get == nullptr || set == nullptr) return count;
  const int previous = get();
  set(count);
  return previous;
}

// Each calling thread has a team of its own, whose members keep the settings that they were last given.
dnnl::stream stream_on_workers() {
  using Parallel = void (*)(void (*)(void*), void*, unsigned threads, unsigned flags);
  static const auto on_team = reinterpret_cast<Parallel>(dlsym(RTLD_DEFAULT, "GOMP_parallel"));
  static thread_local std::pair<core::FloatSettings, int> given;
  if (const std::pair wanted(core::FloatSettings::of_this_thread(), get_num_threads());
      on_team != nullptr && std::exchange(given, wanted) != wanted)
    on_team([](void* settings) { static_cast<core::FloatSettings*>(settings)->install(); }, &given.first, 0,
            0);
  return dnnl::stream(engine());
}

#endif

}  // namespace

// The engine and the pool are never destroyed, so that ops work in static destructors.
const dnnl::engine& engine() {
  static const auto* const instance = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *instance;
}

dnnl::stream new_stream() { return stream_on_workers(); }

UsingOurThreadCount::UsingOurThreadCount() : previous_(exchange_thread_count(get_num_threads())) {}
UsingOurThreadCount::~UsingOurThreadCount() { exchange_thread_count(previous_); }

}  // namespace eagre::kernels::onednn
