#include "engine/plan/plan_cache.hpp"

#include "core/hash.hpp"

namespace eagre::engine {

std::shared_ptr<const Plan> PlanCache::find(ArrayRef<uint64_t> key) {
  const uint64_t hash = core::hash_of(key);
  const std::scoped_lock lock(mutex_);
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end() || ArrayRef<uint64_t>(found->second->key) != key) return nullptr;
  by_recency_.splice(by_recency_.begin(), by_recency_, found->second);
  return found->second->plan;
}

std::shared_ptr<const Plan> PlanCache::insert(ArrayRef<uint64_t> key, Plan plan) {
  const uint64_t hash = core::hash_of(key);
  const size_t size = sizeof(Entry) + key.size() * sizeof(uint64_t) + plan.bytes();
  auto shared = std::make_shared<const Plan>(std::move(plan));
  const std::scoped_lock lock(mutex_);
  if (const auto old = by_hash_.find(hash); old != by_hash_.end()) evict(old->second);
  by_recency_.push_front({hash, key.vec(), shared, size});
  by_hash_[hash] = by_recency_.begin();
  for (bytes_ += size; bytes_ > kCapacityBytes;) evict(std::prev(by_recency_.end()));
  return shared;
}

void PlanCache::evict(Entries::iterator entry) {
  bytes_ -= entry->bytes;
  by_hash_.erase(entry->hash);
  by_recency_.erase(entry);
}

// A key has two places, so that two keys that alternate do not keep erasing each other.
bool PlanCache::recurs(ArrayRef<uint64_t> key) {
  const uint64_t hash = core::hash_of(key);
  std::atomic<uint64_t>& newer = sightings_[hash % sightings_.size() & ~uint64_t{1}];
  std::atomic<uint64_t>& older = sightings_[hash % sightings_.size() | 1U];
  if (newer == hash || older == hash) return true;
  older = newer.exchange(hash);
  return false;
}

bool PlanCache::has_seen(ArrayRef<uint64_t> key) const {
  const uint64_t hash = core::hash_of(key);
  const size_t place = hash % sightings_.size();
  return sightings_[place] == hash || sightings_[place ^ 1U] == hash;
}

void PlanCache::clear() {
  const std::scoped_lock lock(mutex_);
  while (!by_recency_.empty()) evict(by_recency_.begin());
  for (std::atomic<uint64_t>& sighting : sightings_) sighting.store(0, std::memory_order_relaxed);
}

size_t PlanCache::bytes() {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

// Never destroyed, so that backward works in static destructors.
PlanCache& plan_cache() {
  static auto* const instance = new PlanCache;
  return *instance;
}

}  // namespace eagre::engine
