#pragma once

#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <unordered_map>

#include "eagre/runtime.hpp"
#include "engine/plan/plan.hpp"

namespace eagre::engine {

/// Plans by exact key, for all threads. The one used longest ago goes first.
class PlanCache {
 public:
  static constexpr size_t kCapacityBytes = size_t{16} << 20U;

  /// Null if there is none.
  std::shared_ptr<const Plan> find(ArrayRef<uint64_t> key);
  std::shared_ptr<const Plan> insert(ArrayRef<uint64_t> key, Plan plan);
  /// Notes a key that has no plan, and returns whether it was noted recently too.
  bool recurs(ArrayRef<uint64_t> key);
  /// What `recurs` would return, without noting anything.
  bool has_seen(ArrayRef<uint64_t> key) const;
  void clear();
  size_t bytes();

  /// The counters of `Stats`.
  std::atomic<int64_t> plans_compiled = 0, planned_records = 0, unplanned_records = 0;

 private:
  struct Entry {
    uint64_t hash;
    std::vector<uint64_t> key;
    std::shared_ptr<const Plan> plan;
    size_t bytes;
  };
  using Entries = std::list<Entry>;

  void evict(Entries::iterator entry);

  std::mutex mutex_;
  Entries by_recency_;
  // Of two keys with one hash, the later replaces the earlier.
  std::unordered_map<uint64_t, Entries::iterator> by_hash_;
  size_t bytes_ = 0;
  // Sightings only decide when to compile, so hashes are enough.
  std::array<std::atomic<uint64_t>, 8192> sightings_{};
};

PlanCache& plan_cache();

}  // namespace eagre::engine
