#include "core/storage.hpp"

#include "core/allocator.hpp"

namespace eagre::core {

static_assert(sizeof(Storage) <= kAlignment, "the data follows the header at the next aligned address");

Ref<Storage> Storage::allocate(size_t bytes) {
  auto* block = static_cast<std::byte*>(allocate_block(kAlignment + bytes));
  count_live_bytes(static_cast<int64_t>(bytes));
  return Ref<Storage>::adopt(new (block) Storage(block + kAlignment, bytes, false));
}

Ref<Storage> Storage::borrow(void* data, size_t bytes, std::shared_ptr<void> owner) {
  auto* storage = new (allocate_block(kAlignment)) Storage(static_cast<std::byte*>(data), bytes, true);
  storage->owner_ = std::move(owner);
  return Ref<Storage>::adopt(storage);
}

void Storage::stop_counting() {
  if (std::exchange(counted_, false)) count_live_bytes(-static_cast<int64_t>(bytes_));
}

void Storage::destroy() {
  const size_t block_bytes = kAlignment + (borrowed_ ? 0 : bytes_);
  stop_counting();
  this->~Storage();
  free_block(this, block_bytes);
}

}  // namespace eagre::core
