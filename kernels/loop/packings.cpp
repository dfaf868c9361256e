#include "kernels/loop/packings.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <vector>

namespace eagre::kernels {
namespace {

using core::Ref, core::Storage;

// A weight is read in a layout for each pass, and perhaps in a few parts.
constexpr size_t kMostPackingsOfOneStorage = 8;

Ref<Storage> packed_copy(const PackingRequest& request) {
  Ref<Storage> copy = Storage::allocate(static_cast<size_t>(request.bytes));
  copy->stop_counting();
  request.pack(*copy);
  return copy;
}

class Packings;

struct Registry {
  std::mutex mutex;
  std::unordered_set<Packings*> all;
  std::atomic<int64_t> bytes = 0;
};

// Never destroyed, so that weights may live in static variables.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

// Those of one storage, which owns them.
class Packings final : public core::Derived {
 public:
  Packings() {
    const std::scoped_lock lock(registry().mutex);
    registry().all.insert(this);
  }
  Packings(const Packings&) = delete;
  Packings& operator=(const Packings&) = delete;
  ~Packings() override {
    const std::scoped_lock lock(registry().mutex);
    registry().all.erase(this);
    drop_all();
  }

  static Packings& of(Storage& storage) {
    core::Derived* known = storage.derived.load(std::memory_order_acquire);
    if (known != nullptr) return static_cast<Packings&>(*known);
    auto fresh = std::make_unique<Packings>();
    return storage.derived.compare_exchange_strong(known, fresh.get()) ? *fresh.release()
                                                                       : static_cast<Packings&>(*known);
  }

  Ref<Storage> find(const PackingRequest& request) {
    const std::scoped_lock lock(mutex_);
    if (is_closed_) return {};
    if (const uint32_t version = request.weight->version(); std::exchange(version_, version) != version)
      drop_all();
    const auto entry = std::ranges::find_if(
        entries_, [&](const Entry& known) { return IntArrayRef(known.key) == request.key; });
    if (entry == entries_.end()) {
      if (entries_.size() == kMostPackingsOfOneStorage) drop_all();
      entries_.emplace_back().key.append(request.key);
      return {};
    }
    if (!entry->copy && registry().bytes + request.bytes <= kMostPackedBytes) {
      entry->copy = packed_copy(request);
      registry().bytes += request.bytes;
    }
    return entry->copy;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    drop_all();
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    drop_all();
  }

 private:
  struct Entry {
    core::SmallVector<int64_t, 8> key;
    Ref<Storage> copy;  // Null after the first request.
  };

  void drop_all() {
    for (const Entry& entry : entries_) {
      if (entry.copy) registry().bytes -= static_cast<int64_t>(entry.copy->bytes());
    }
    entries_.clear();
  }

  std::mutex mutex_;
  bool is_closed_ = false;
  uint32_t version_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace

Ref<Storage> kept_packing(const PackingRequest& request) {
  if (request.weight == nullptr || request.weight->is_exposed) return {};
  return Packings::of(*request.weight).find(request);
}

Ref<Storage> packing(const PackingRequest& request) {
  Ref<Storage> kept = kept_packing(request);
  return kept ? kept : packed_copy(request);
}

void never_pack(Storage& storage) { Packings::of(storage).close(); }

int64_t packed_bytes() { return registry().bytes; }

void clear_packings() {
  const std::scoped_lock lock(registry().mutex);
  for (Packings* packings : registry().all) packings->clear();
}

}  // namespace eagre::kernels
