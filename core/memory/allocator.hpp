// The caching allocator behind tensors, their headers and records.
//
// A training step frees what the next one needs, so freed blocks are kept by size class in a shared
// pool. Each thread has some of the small ones to itself, and needs no lock for those. Its surplus goes back
// to the pool, so blocks may flow steadily from one thread to another. Under a sanitizer every block goes
// straight to the system.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/memory/shelves.hpp"

namespace eagre::core {

/// The alignment of every block: a cache line, which is also the widest vector.
inline constexpr size_t kAlignment = 64;

/// The ways of the three functions below when this thread's shelves cannot serve.
void* allocate_elsewhere(size_t bytes, BlockUse use);
void free_elsewhere(void* block, size_t bytes, BlockUse use) noexcept;
void count_elsewhere(int64_t change) noexcept;

/// Throws `Error` if the memory cannot be had.
inline void* allocate_block(size_t bytes, BlockUse use = BlockUse::Value) {
  if (Shelves* shelves = this_thread_shelves; shelves != nullptr && bytes <= kLargestThreadBlock) [[likely]] {
    if (Shelf& shelf = shelves->of(class_of(bytes), use); !shelf.open.empty()) [[likely]]
      return shelf.take();
  }
  return allocate_elsewhere(bytes, use);
}

/// `bytes` is the size that the block was allocated with. Any thread may free any block.
inline void free_block(void* block, size_t bytes, BlockUse use = BlockUse::Value) noexcept {
  if (Shelves* shelves = this_thread_shelves; shelves != nullptr && bytes <= kLargestThreadBlock) [[likely]] {
    Shelf& shelf = shelves->of(class_of(bytes), use);
    if (shelf.in_open < kMagazineBlocks[class_of(bytes)]) [[likely]]
      return shelf.put(block);
  }
  free_elsewhere(block, bytes, use);
}

/// Adjusts and reads the bytes that tensors hold.
inline void count_live_bytes(int64_t change) noexcept {
  Shelves* shelves = this_thread_shelves;
  shelves == nullptr ? count_elsewhere(change) : shelves->live_bytes.set(shelves->live_bytes + change);
}
int64_t live_bytes();

int64_t cached_bytes();
/// Returns the shared pool and the calling thread's blocks to the system.
void release_cached_blocks();

/// Uninitialised working memory for the length of a kernel.
template <class T>
class Scratch {
 public:
  explicit Scratch(int64_t count)
      : bytes_(static_cast<size_t>(count) * sizeof(T)), data_(static_cast<T*>(allocate_block(bytes_))) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { free_block(data_, bytes_); }

  T* data() const { return data_; }
  T& operator[](int64_t index) const { return data_[index]; }

 private:
  size_t bytes_;
  T* data_;
};

}  // namespace eagre::core
