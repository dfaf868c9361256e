// The caching allocator behind tensors, their headers and records.
//
// A training step frees what the next one needs, so freed blocks are kept by size class: small ones per
// thread, without a lock, and large ones in a shared pool. Under a sanitizer every block goes straight to the
// system.
#pragma once

#include <cstddef>
#include <cstdint>

namespace eagre::core {

/// The alignment of every block: a cache line, which is also the widest vector.
inline constexpr size_t kAlignment = 64;

/// The most that one thread keeps in small blocks.
inline constexpr size_t kThreadCacheBytes = size_t{64} << 20U;

/// A backward pass frees values, and its records go later, each kind from the newest to the oldest. Kept
/// apart, the blocks of each come back in the order in which they lie. Mixed, they would be shuffled at every
/// step, and a long graph would miss the cache at every record.
enum class BlockUse : uint8_t { Value, Record };

/// Throws `Error` if the memory cannot be had.
void* allocate_block(size_t bytes, BlockUse use = BlockUse::Value);
/// `bytes` is the size that the block was allocated with. Any thread may free any block.
void free_block(void* block, size_t bytes, BlockUse use = BlockUse::Value) noexcept;

/// Adjusts and reads the bytes that tensors hold.
void count_live_bytes(int64_t change) noexcept;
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
