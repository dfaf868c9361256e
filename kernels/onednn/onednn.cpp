#include "kernels/onednn/onednn.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <tuple>
#include <typeindex>
#include <unordered_map>
#include <vector>

#include "core/failure.hpp"
#include "core/memory/allocator.hpp"
#include "core/thread_state.hpp"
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

dnnl::stream new_stream() {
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

dnnl::stream new_stream() { return dnnl::stream(engine()); }

// OpenMP is looked up rather than linked, since it has to be the runtime that oneDNN brought along.
int exchange_thread_count(int count) {
  static const auto get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  static const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "omp_set_num_threads"));
  if (get == nullptr || set == nullptr) return count;
  const int previous = get();
  set(count);
  return previous;
}

#endif

// The setting belongs to the host program too, so it is put back.
class UsingOurThreadCount {
 public:
  UsingOurThreadCount() : previous_(exchange_thread_count(get_num_threads())) {}
  UsingOurThreadCount(const UsingOurThreadCount&) = delete;
  UsingOurThreadCount& operator=(const UsingOurThreadCount&) = delete;
  ~UsingOurThreadCount() { exchange_thread_count(previous_); }

 private:
  int previous_;
};

// Drops the entry that was used longest ago. A kernel in use lives on through its shared pointer.
class KernelCache {
 public:
  using Key = std::tuple<std::type_index, int, std::vector<int64_t>>;

  std::shared_ptr<const void> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    by_last_use_.splice(by_last_use_.begin(), by_last_use_, found->second);
    return found->second->second;
  }

  void insert(const Key& key, const std::shared_ptr<const void>& value) {
    const std::scoped_lock lock(mutex_);
    if (places_.contains(key)) return;
    by_last_use_.emplace_front(key, value);
    places_.emplace(key, by_last_use_.begin());
    if (places_.size() <= kCapacity) return;
    places_.erase(by_last_use_.back().first);
    by_last_use_.pop_back();
  }

 private:
  // Three passes each for the distinct layers of a large network, at some hundred kilobytes of code an entry.
  static constexpr size_t kCapacity = 512;
  using Entries = std::list<std::pair<Key, std::shared_ptr<const void>>>;

  std::mutex mutex_;
  Entries by_last_use_;
  std::map<Key, Entries::iterator> places_;
};

}  // namespace

// The engine, the pool and the cache are never destroyed, so that ops work in static destructors.
const dnnl::engine& engine() {
  static const auto* const instance = new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return *instance;
}

dnnl::primitive_attr attributes() {
  dnnl::primitive_attr options;
  options.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  options.set_fpmath_mode(dnnl::fpmath_mode::strict);
#if DNNL_VERSION_MAJOR * 100 + DNNL_VERSION_MINOR >= 304
  options.set_deterministic(true);
#endif
  return options;
}

dnnl::memory::desc strided(IntArrayRef sizes, IntArrayRef strides) {
  return {sizes.vec(), dnnl::memory::data_type::f32, strides.vec()};
}

dnnl::memory::desc any_layout(IntArrayRef sizes) {
  return {sizes.vec(), dnnl::memory::data_type::f32, dnnl::memory::format_tag::any};
}

Kernel::Kernel(const dnnl::primitive_desc_base& description)
    : description_(description), primitive_(description.get()) {}

Kernel Kernel::reorder(const dnnl::memory::desc& from, const dnnl::memory::desc& to) {
  return Kernel(dnnl::reorder::primitive_desc(engine(), from, engine(), to, attributes()));
}

dnnl::memory::desc Kernel::layout(int slot) const {
  return description_.query_md(dnnl::query::exec_arg_md, slot);
}

void Kernel::run(std::initializer_list<Argument> arguments) const try {
  const UsingOurThreadCount threads;
  std::unordered_map<int, dnnl::memory> memories;
  const auto bind = [&](int slot, const void* data) {
    memories.emplace(slot, dnnl::memory(layout(slot), engine(), const_cast<void*>(data)));
  };
  for (const auto& [slot, data] : arguments) {
    if (data != nullptr) bind(slot, data);
  }
  const auto scratch_bytes = static_cast<int64_t>(description_.scratchpad_desc().get_size());
  const core::Scratch<std::byte> scratchpad(std::max<int64_t>(scratch_bytes, 1));
  if (scratch_bytes > 0) bind(DNNL_ARG_SCRATCHPAD, scratchpad.data());
  dnnl::stream stream = new_stream();
  primitive_.execute(stream, memories);
  stream.wait();
} catch (const dnnl::error& error) {
  fail("oneDNN", error.what());
}

std::shared_ptr<const void> find_or_make(const std::type_info& type, IntArrayRef key,
                                         core::FunctionRef<std::shared_ptr<const void>()> make) try {
  static auto* const cache = new KernelCache;
  const KernelCache::Key whole_key{type, get_num_threads(), key.vec()};
  if (auto found = cache->find(whole_key)) return found;
  const UsingOurThreadCount threads;
  auto made = make();
  cache->insert(whole_key, made);
  return made;
} catch (const dnnl::error& error) {
  fail("oneDNN", error.what());
}

}  // namespace eagre::kernels::onednn
