// The small blocks that one thread has to itself. Every op takes and returns several, so this part is inline.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <new>
#include <utility>

namespace eagre::core {

/// A backward pass frees values, and its records go later, each kind from the newest to the oldest. Kept
/// apart, the blocks of each come back in the order in which they lie. Mixed, they would be shuffled at every
/// step, and a long graph would miss the cache at every record.
enum class BlockUse : uint8_t { Value, Record };

/// Above this size the work done on a block hides the shared pool's lock.
inline constexpr size_t kLargestThreadBlock = size_t{33} << 10U;

/// Sizes go up in cache lines to 1 KiB, and from there in eight steps for each doubling.
constexpr size_t class_of(size_t bytes) {
  const size_t last = bytes == 0 ? 0 : bytes - 1;
  if (last < 1024) return last / 64;
  const size_t shift = std::bit_width(last) - 4;
  return 8 * (shift - 6) + (last >> shift);
}

constexpr size_t size_of(size_t size_class) {
  return size_class < 16 ? 64 * (size_class + 1) : (9 + size_class % 8) << (size_class / 8 + 5);
}

static_assert(size_of(class_of(1025)) == 1152 && size_of(class_of(4096)) == 4096);

inline constexpr size_t kThreadClasses = class_of(kLargestThreadBlock) + 1;

/// A *magazine* is as many small blocks as a thread takes from the pool, or returns to it, at a time.
inline constexpr std::array<uint32_t, kThreadClasses> kMagazineBlocks = [] {
  std::array<uint32_t, kThreadClasses> counts{};
  for (size_t size_class = 0; size_class < counts.size(); ++size_class)
    counts[size_class] = std::clamp<uint32_t>((size_t{128} << 10U) / size_of(size_class), 4, 256);
  return counts;
}();

class FreeList {
 public:
  void push(void* block) { head_ = new (block) Link{head_}; }
  void* pop() {
    if (head_ == nullptr) return nullptr;
    // In a graph too large for the caches, each block would otherwise be waited for.
    __builtin_prefetch(head_->next);
    return std::exchange(head_, head_->next);
  }
  bool empty() const { return head_ == nullptr; }

 private:
  struct Link {
    Link* next;
  };
  Link* head_ = nullptr;
};

/// A counter that one thread writes, and any reads.
template <class T>
class OwnCounter {
 public:
  operator T() const { return value_.load(std::memory_order_relaxed); }
  void set(T value) { value_.store(value, std::memory_order_relaxed); }

 private:
  std::atomic<T> value_ = 0;
};

/// A thread's blocks of one size class. With a full magazine in reserve, it goes to the pool only after a
/// long run in one direction.
struct Shelf {
  void* take() {
    in_open.set(in_open - 1);
    return open.pop();
  }
  void put(void* block) {
    in_open.set(in_open + 1);
    open.push(block);
  }

  FreeList open, reserve;
  OwnCounter<uint32_t> in_open, in_reserve;
};

struct Shelves {
  Shelf& of(size_t size_class, BlockUse use) { return all[size_class][static_cast<size_t>(use)]; }

  std::array<std::array<Shelf, 2>, kThreadClasses> all;
  OwnCounter<int64_t> live_bytes;
};

/// Null before the thread's first block, once it has begun to end, and under a sanitizer.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Shelves* this_thread_shelves = nullptr;

}  // namespace eagre::core
