#include "kernels/onednn/cache.hpp"

#include <list>
#include <mutex>
#include <unordered_map>

#include "core/failure.hpp"
#include "core/hash.hpp"
#include "core/small_vector.hpp"
#include "eagre/runtime.hpp"
#include "kernels/onednn/threads.hpp"

namespace eagre::kernels::onednn {
namespace {

struct Key {
  bool operator==(const Key&) const = default;

  const std::type_info* site;
  core::SmallVector<int64_t, 28> numbers;
};

struct KeyHash {
  size_t operator()(const Key& key) const {
    uint64_t hash = 0;
    for (const int64_t number : key.numbers) hash = core::mix(hash, static_cast<uint64_t>(number));
    return hash;
  }
};

// oneDNN keeps every primitive in a cache of its own too, which has no way to forget just one. Its capacity
// is the host program's to choose.
void flush_own_cache() {
  const int capacity = dnnl::get_primitive_cache_capacity();
  dnnl::set_primitive_cache_capacity(0);
  dnnl::set_primitive_cache_capacity(capacity);
}

// Drops the entry that was used longest ago. A kernel in use lives on through its shared pointer.
class KernelCache {
 public:
  std::shared_ptr<const void> find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    by_last_use_.splice(by_last_use_.begin(), by_last_use_, found->second);
    return found->second->value;
  }

  void insert(const Key& key, const std::shared_ptr<const void>& value, int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (places_.contains(key)) return;
    by_last_use_.push_front({key, value, bytes});
    places_.emplace(key, by_last_use_.begin());
    bytes_ += bytes;
    if (bytes_ <= kCacheBytes) return;
    for (; bytes_ > kCacheBytes; by_last_use_.pop_back()) {
      bytes_ -= by_last_use_.back().bytes;
      places_.erase(by_last_use_.back().key);
    }
    flush_own_cache();
  }

  int64_t bytes() {
    const std::scoped_lock lock(mutex_);
    return bytes_;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    if (places_.empty()) return;
    places_.clear();
    bytes_ = 0;
    by_last_use_.clear();
    flush_own_cache();
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const void> value;
    int64_t bytes;
  };
  using Entries = std::list<Entry>;

  std::mutex mutex_;
  int64_t bytes_ = 0;
  Entries by_last_use_;
  std::unordered_map<Key, Entries::iterator, KeyHash> places_;
};

// Never destroyed, so that ops work in static destructors.
KernelCache& cache() {
  static auto* const instance = new KernelCache;
  return *instance;
}

}  // namespace

std::shared_ptr<const void> find_or_make(const std::type_info& type, IntArrayRef key, int64_t bytes,
                                         core::FunctionRef<std::shared_ptr<const void>()> make) try {
  Key whole_key{&type, {get_num_threads()}};
  whole_key.numbers.append(key);
  if (auto found = cache().find(whole_key)) return found;
  const UsingOurThreadCount threads;
  auto made = make();
  cache().insert(whole_key, made, bytes);
  return made;
} catch (const dnnl::error& error) {
  fail("oneDNN", error.what());
}

int64_t cached_bytes() { return cache().bytes(); }
void clear_cache() { cache().clear(); }

}  // namespace eagre::kernels::onednn
