#include "core/memory/allocator.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <tbb/scalable_allocator.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include "core/failure.hpp"

namespace eagre::core {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kCaching = false;
#elif defined(__has_feature)
constexpr bool kCaching = !(__has_feature(address_sanitizer) || __has_feature(thread_sanitizer));
#else
constexpr bool kCaching = true;
#endif

// Above this size the work done on a block hides the shared pool's lock.
constexpr size_t kLargestThreadBlock = size_t{33} << 10U;
// Above this size a block is too costly to keep on the chance of reuse.
constexpr size_t kLargestCachedBlock = size_t{1} << 30U;
// Blocks up to this size come from TBB's slabs, where those of one size lie side by side. In the C heap the
// records of a long graph would each be a trip to memory.
constexpr size_t kLargestSlabBlock = size_t{7} << 10U;
constexpr size_t kHugePage = size_t{2} << 20U;
// From this size a block is mapped by itself. In the C heap it would leave a hole when it is trimmed, which
// small lasting objects, such as plans, then pin: with changing shapes the process would grow without bound.
constexpr size_t kSmallestMappedBlock = size_t{128} << 10U;
// The pool may hold twice the peak of large blocks in use, plus this. Size classes do not share blocks, so a
// steady training step needs more than its own peak.
constexpr size_t kPoolAllowance = size_t{64} << 20U;

// Sizes go up in cache lines to 1 KiB, and from there in eight steps for each doubling.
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

bool is_from_slab(size_t bytes) { return kCaching && bytes <= kLargestSlabBlock; }
bool is_mapped(size_t bytes) { return kCaching && bytes >= kSmallestMappedBlock; }

// A block that can use huge pages is cut, at a multiple of their size, from a larger mapping.
void* try_map(size_t bytes) {
  static const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (bytes > PTRDIFF_MAX) return nullptr;
  const size_t length = (bytes + page - 1) / page * page, slack = bytes >= kHugePage ? kHugePage : 0;
  void* const mapping =
      mmap(nullptr, length + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  if (slack == 0) return mapping;
  const size_t before = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  std::byte* const block = static_cast<std::byte*>(mapping) + before;
  if (before > 0) munmap(mapping, before);
  munmap(block + length, slack - before);
  madvise(block, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  return block;
}

void* try_system_allocate(size_t bytes) {
  if (is_mapped(bytes)) return try_map(bytes);
  if (is_from_slab(bytes)) return scalable_aligned_malloc(bytes, kAlignment);
  void* block = nullptr;
  return posix_memalign(&block, kAlignment, std::max(bytes, size_t{1})) == 0 ? block : nullptr;
}

void system_free(void* block, size_t bytes) {
  if (is_mapped(bytes)) {
    munmap(block, bytes);
  } else if (is_from_slab(bytes)) {
    scalable_aligned_free(block);
  } else {
    std::free(block);
  }
}

void* system_allocate(size_t bytes) {
  if (void* block = try_system_allocate(bytes)) return block;
  release_cached_blocks();
  if (void* block = try_system_allocate(bytes)) return block;
  fail("allocator", "out of memory: cannot allocate ", bytes, " bytes");
}

// Counters are written by their own thread alone, and read by any.
struct ThreadCache {
  void release() {
    for (size_t size_class = 0; size_class < lists.size(); ++size_class) {
      for (FreeList& blocks : lists[size_class]) {
        while (void* block = blocks.pop()) system_free(block, size_of(size_class));
      }
    }
    cached.store(0, std::memory_order_relaxed);
  }

  FreeList& list(size_t size_class, BlockUse use) { return lists[size_class][static_cast<size_t>(use)]; }

  std::array<std::array<FreeList, 2>, class_of(kLargestThreadBlock) + 1> lists;
  std::atomic<int64_t> cached = 0;
  std::atomic<int64_t> live = 0;
};

void add(std::atomic<int64_t>& counter, int64_t change) {
  counter.store(counter.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}

class SharedPool {
 public:
  void* allocate(size_t size_class) {
    const size_t bytes = size_of(size_class);
    if (void* block = reuse(size_class)) return block;
    void* block = system_allocate(bytes);
    const std::scoped_lock lock(mutex_);
    in_use_ += bytes;
    peak_ = std::max(peak_, in_use_);
    trim_to(2 * peak_ + kPoolAllowance - in_use_);
    return block;
  }

  void free(void* block, size_t size_class) {
    const std::scoped_lock lock(mutex_);
    bins_[size_class].blocks.push(block);
    bins_[size_class].last_use = ++clock_;
    in_use_ -= size_of(size_class);
    cached_ += size_of(size_class);
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    trim_to(0);
    peak_ = in_use_;
  }

  void enrol(ThreadCache* cache) {
    const std::scoped_lock lock(mutex_);
    threads_.push_back(cache);
  }

  void retire(ThreadCache* cache) {
    const std::scoped_lock lock(mutex_);
    std::erase(threads_, cache);
    unowned_live += cache->live;
  }

  int64_t live_bytes() {
    const std::scoped_lock lock(mutex_);
    int64_t total = unowned_live;
    for (const ThreadCache* cache : threads_) total += cache->live;
    return total;
  }

  int64_t cached_bytes() {
    const std::scoped_lock lock(mutex_);
    auto total = static_cast<int64_t>(cached_);
    for (const ThreadCache* cache : threads_) total += cache->cached;
    return total;
  }

  /// The live bytes counted by threads that have ended.
  std::atomic<int64_t> unowned_live = 0;

 private:
  struct Bin {
    FreeList blocks;
    uint64_t last_use = 0;
  };

  void* reuse(size_t size_class) {
    const std::scoped_lock lock(mutex_);
    void* block = bins_[size_class].blocks.pop();
    if (block != nullptr) {
      cached_ -= size_of(size_class);
      in_use_ += size_of(size_class);
      peak_ = std::max(peak_, in_use_);
    }
    return block;
  }

  void trim_to(size_t limit) {
    const auto age = [](const Bin& bin) { return bin.blocks.empty() ? UINT64_MAX : bin.last_use; };
    while (cached_ > limit) {
      Bin* stalest = std::ranges::min_element(bins_, {}, age);
      const size_t bytes = size_of(stalest - bins_.data());
      system_free(stalest->blocks.pop(), bytes);
      cached_ -= bytes;
    }
  }

  std::mutex mutex_;
  std::array<Bin, class_of(kLargestCachedBlock) + 1> bins_;
  std::vector<ThreadCache*> threads_;
  size_t in_use_ = 0, peak_ = 0, cached_ = 0;
  uint64_t clock_ = 0;
};

// Never destroyed: tensors in static variables are freed after any destructor of ours would have run.
SharedPool& pool() {
  static auto* const instance = new SharedPool;
  return *instance;
}

[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadCache* this_thread_cache = nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool thread_is_ending = false;

struct ThreadCacheOwner {
  ThreadCacheOwner() { pool().enrol(this_thread_cache = new ThreadCache); }
  ~ThreadCacheOwner() {
    thread_is_ending = true;
    pool().retire(this_thread_cache);
    this_thread_cache->release();
    delete std::exchange(this_thread_cache, nullptr);
  }
};

// Null once the thread has begun to end, when later thread-local destructors may still free tensors.
ThreadCache* thread_cache() {
  if (this_thread_cache == nullptr && !thread_is_ending) [[unlikely]] {
    thread_local const ThreadCacheOwner owner;
  }
  return this_thread_cache;
}

}  // namespace

void* allocate_block(size_t bytes, BlockUse use) {
  if (!kCaching || bytes > kLargestCachedBlock) return system_allocate(bytes);
  const size_t size_class = class_of(bytes);
  if (bytes > kLargestThreadBlock) return pool().allocate(size_class);
  if (ThreadCache* cache = thread_cache()) {
    if (void* block = cache->list(size_class, use).pop()) {
      add(cache->cached, -static_cast<int64_t>(size_of(size_class)));
      return block;
    }
  }
  return system_allocate(size_of(size_class));
}

void free_block(void* block, size_t bytes, BlockUse use) noexcept {
  if (!kCaching || bytes > kLargestCachedBlock) return system_free(block, bytes);
  const size_t size_class = class_of(bytes);
  if (bytes > kLargestThreadBlock) return pool().free(block, size_class);
  ThreadCache* cache = thread_cache();
  if (cache == nullptr) return system_free(block, size_of(size_class));
  // Starting afresh, rather than refusing the block, keeps sizes that are no longer used from filling the
  // cache.
  if (cache->cached.load(std::memory_order_relaxed) + size_of(size_class) > kThreadCacheBytes)
    cache->release();
  cache->list(size_class, use).push(block);
  add(cache->cached, static_cast<int64_t>(size_of(size_class)));
}

void count_live_bytes(int64_t change) noexcept {
  if (ThreadCache* cache = thread_cache()) return add(cache->live, change);
  pool().unowned_live += change;
}

int64_t live_bytes() { return pool().live_bytes(); }
int64_t cached_bytes() { return pool().cached_bytes(); }

void release_cached_blocks() {
  if (ThreadCache* cache = thread_cache()) cache->release();
  pool().release();
  scalable_allocation_command(TBBMALLOC_CLEAN_ALL_BUFFERS, nullptr);
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace eagre::core
