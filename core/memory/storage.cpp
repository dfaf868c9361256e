#include "core/memory/storage.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "core/hash.hpp"
#include "core/memory/allocator.hpp"

namespace eagre::core {
namespace {

// Large blocks start on page boundaries, so the tiles that a fused loop reads from a dozen of them would all
// fall into the same few cache sets. Each is shifted within this many spare bytes: at most one way of a
// second-level cache, and nothing for a small block.
size_t colour_span(size_t bytes) {
  constexpr size_t kWayBytes = size_t{64} << 10U;
  return bytes < kWayBytes ? 0 : std::min(kWayBytes, bytes / 32 / kAlignment * kAlignment);
}

}  // namespace

static_assert(sizeof(Storage) <= kAlignment, "the data follows the header at the next aligned address");

Ref<Storage> Storage::allocate(size_t bytes) {
  const size_t span = colour_span(bytes);
  auto* block = static_cast<std::byte*>(allocate_block(kAlignment + span + bytes));
  const size_t shift =
      span == 0 ? 0 : mix(0, reinterpret_cast<uintptr_t>(block)) % span / kAlignment * kAlignment;
  count_live_bytes(static_cast<int64_t>(bytes));
  return Ref<Storage>::adopt(new (block) Storage(block + kAlignment + shift, bytes, false));
}

Ref<Storage> Storage::borrow(void* data, size_t bytes, std::shared_ptr<void> owner) {
  auto* storage = new (allocate_block(kAlignment)) Storage(static_cast<std::byte*>(data), bytes, true);
  storage->owner_ = std::move(owner);
  return Ref<Storage>::adopt(storage);
}

void Storage::expose() {
  if (is_exposed) return;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (is_exposed) return;
  owner_ = nullptr;
  if (was_saved && !has_one_owner()) {
    owner_ = std::make_shared<Ref<Storage>>(allocate(bytes_));
    std::memcpy(before_exposure()->data_, data_, bytes_);
  }
  is_exposed = true;
}

void Storage::stop_counting() {
  if (std::exchange(counted_, false)) count_live_bytes(-static_cast<int64_t>(bytes_));
}

void Storage::destroy() {
  const size_t block_bytes = kAlignment + (borrowed_ ? 0 : colour_span(bytes_) + bytes_);
  stop_counting();
  forget_derived();
  this->~Storage();
  free_block(this, block_bytes);
}

}  // namespace eagre::core
