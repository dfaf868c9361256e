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

// A copy may have packings itself, so it is destroyed only once the locks have been released.
using Dropped = std::vector<Ref<Storage>>;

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
    Dropped dropped;
    const std::scoped_lock lock(registry().mutex);
    registry().all.erase(this);
    drop_all(dropped);
  }

  static Packings& of(Storage& storage) {
    core::Derived* known = storage.derived.load(std::memory_order_acquire);
    if (known != nullptr) return static_cast<Packings&>(*known);
    auto fresh = std::make_unique<Packings>();
    return storage.derived.compare_exchange_strong(known, fresh.get()) ? *fresh.release()
                                                                       : static_cast<Packings&>(*known);
  }

  Ref<Storage> find(const PackingRequest& request, bool is_lasting) {
    Dropped dropped;
    const std::scoped_lock lock(mutex_);
    if (is_closed_) return {};
    if (const uint32_t version = request.weight->version(); std::exchange(version_, version) != version)
      drop_all(dropped);
    auto entry = std::ranges::find_if(
        entries_, [&](const Entry& known) { return IntArrayRef(known.key) == request.key; });
    if (entry == entries_.end()) {
      if (entries_.size() == kMostPackingsOfOneStorage) drop_all(dropped);
      entries_.emplace_back().key.append(request.key);
      if (!is_lasting) return {};
      entry = entries_.end() - 1;
    }
    if (!entry->copy && (is_lasting || registry().bytes + request.bytes <= kMostPackedBytes)) {
      entry->copy = packed_copy(request);
      registry().bytes += request.bytes;
    }
    return entry->copy;
  }

  void close() {
    Dropped dropped;
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    drop_all(dropped);
  }

  void clear(Dropped& dropped) {
    const std::scoped_lock lock(mutex_);
    drop_all(dropped);
  }

 private:
  struct Entry {
    core::SmallVector<int64_t, 8> key;
    Ref<Storage> copy;  // Null after the first request.
  };

  void drop_all(Dropped& dropped) {
    for (Entry& entry : entries_) {
      if (!entry.copy) continue;
      registry().bytes -= static_cast<int64_t>(entry.copy->bytes());
      dropped.push_back(std::move(entry.copy));
    }
    entries_.clear();
  }

  std::mutex mutex_;
  bool is_closed_ = false;
  uint32_t version_ = 0;
  std::vector<Entry> entries_;
};

Ref<Storage> find_packing(const PackingRequest& request, bool is_lasting) {
  if (request.weight == nullptr || request.weight->is_exposed) return {};
  return Packings::of(*request.weight).find(request, is_lasting);
}

}  // namespace

Ref<Storage> kept_packing(const PackingRequest& request) { return find_packing(request, false); }

Ref<Storage> packing(const PackingRequest& request) {
  Ref<Storage> kept = kept_packing(request);
  return kept ? kept : packed_copy(request);
}

Ref<Storage> lasting_packing(const PackingRequest& request) {
  Ref<Storage> kept = find_packing(request, true);
  return kept ? kept : packed_copy(request);
}

void never_pack(Storage& storage) { Packings::of(storage).close(); }

int64_t packed_bytes() { return registry().bytes; }

void clear_packings() {
  Dropped dropped;
  const std::scoped_lock lock(registry().mutex);
  for (Packings* packings : registry().all) packings->clear(dropped);
}

}  // namespace eagre::kernels
