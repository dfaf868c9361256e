#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "transforms/jit/trace_key.hpp"

namespace eagre::engine {

/// What one jitted function has made, by key, for all threads. The one used longest ago goes first.
template <class T>
class Recent {
 public:
  /// Null if there is none.
  std::shared_ptr<const T> find(const TraceKey& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->second;
  }

  /// It hides any earlier value for that key.
  void insert(TraceKey key, std::shared_ptr<const T> value) {
    const std::scoped_lock lock(mutex_);
    entries_.emplace_front(std::move(key), std::move(value));
    if (entries_.size() > kMostEntries) entries_.pop_back();
    ++insertions;
  }

  std::atomic<int64_t> insertions = 0;

 private:
  // Enough for a few shapes in each mode. A function that sees more is better run eagerly.
  static constexpr size_t kMostEntries = 64;
  using Entry = std::pair<TraceKey, std::shared_ptr<const T>>;

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace eagre::engine
