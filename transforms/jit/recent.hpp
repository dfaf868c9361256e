#pragma once

#include <algorithm>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "eagre/tensor/array_ref.hpp"

namespace eagre::engine {

/// What one jitted function has made, by key, for all threads. The one used longest ago goes first.
template <class T>
class Recent {
 public:
  /// Null if there is none.
  std::shared_ptr<const T> find(ArrayRef<uint64_t> key) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return std::equal(key.begin(), key.end(), entry.first.begin(), entry.first.end());
    });
    if (found == entries_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found);
    return found->second;
  }

  /// It hides any earlier value for that key.
  void insert(ArrayRef<uint64_t> key, std::shared_ptr<const T> value) {
    const std::scoped_lock lock(mutex_);
    entries_.emplace_front(key.vec(), std::move(value));
    if (entries_.size() > kMostEntries) entries_.pop_back();
    ++insertions;
  }

  std::atomic<int64_t> insertions = 0;

 private:
  // Enough for a few shapes in each mode. A function that sees more is better run eagerly.
  static constexpr size_t kMostEntries = 64;
  using Entry = std::pair<std::vector<uint64_t>, std::shared_ptr<const T>>;

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace eagre::engine
