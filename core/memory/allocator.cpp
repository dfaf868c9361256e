#include "core/memory/allocator.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <tbb/scalable_allocator.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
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

// The most that the pool keeps in magazines of small blocks.
constexpr size_t kMostMagazineBytes = size_t{64} << 20U;
constexpr size_t magazine_bytes(size_t size_class) {
  return kMagazineBlocks[size_class] * size_of(size_class);
}

// Full magazines of one size class, linked through the first block of each.
class MagazineStack {
 public:
  void push(FreeList magazine) {
    void* const first = magazine.pop();
    top_ = new (first) Magazine{magazine, top_};
  }
  FreeList pop() {
    if (top_ == nullptr) return {};
    Magazine* const magazine = std::exchange(top_, top_->below);
    FreeList blocks = magazine->rest;
    blocks.push(magazine);
    return blocks;
  }
  bool empty() const { return top_ == nullptr; }

 private:
  struct Magazine {
    FreeList rest;
    Magazine* below;
  };
  Magazine* top_ = nullptr;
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

void system_free_all(FreeList blocks, size_t size_class) {
  while (void* block = blocks.pop()) system_free(block, size_of(size_class));
}

void release(Shelves& shelves) {
  for (size_t size_class = 0; size_class < kThreadClasses; ++size_class) {
    for (Shelf& shelf : shelves.all[size_class]) {
      system_free_all(std::exchange(shelf.open, {}), size_class);
      system_free_all(std::exchange(shelf.reserve, {}), size_class);
      shelf.in_open.set(0);
      shelf.in_reserve.set(0);
    }
  }
}

size_t bytes_on(const Shelves& shelves) {
  size_t total = 0;
  for (size_t size_class = 0; size_class < kThreadClasses; ++size_class) {
    for (const Shelf& shelf : shelves.all[size_class])
      total += (shelf.in_open + shelf.in_reserve) * size_of(size_class);
  }
  return total;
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

  /// Empty if there is none.
  FreeList take_magazine(size_t size_class, BlockUse use) {
    const std::scoped_lock lock(mutex_);
    MagazineStack& stack = magazines_[size_class][static_cast<size_t>(use)];
    if (!stack.empty()) in_magazines_ -= magazine_bytes(size_class);
    return stack.pop();
  }

  void keep_magazine(FreeList magazine, size_t size_class, BlockUse use) {
    const std::scoped_lock lock(mutex_);
    // Starting afresh, rather than refusing it, keeps sizes that are no longer used from filling the pool.
    if (in_magazines_ + magazine_bytes(size_class) > kMostMagazineBytes) release_magazines();
    magazines_[size_class][static_cast<size_t>(use)].push(magazine);
    in_magazines_ += magazine_bytes(size_class);
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    release_magazines();
    trim_to(0);
    peak_ = in_use_;
  }

  void enrol(Shelves* shelves) {
    const std::scoped_lock lock(mutex_);
    threads_.push_back(shelves);
  }

  void retire(Shelves* shelves) {
    const std::scoped_lock lock(mutex_);
    std::erase(threads_, shelves);
    unowned_live += shelves->live_bytes;
  }

  int64_t live_bytes() {
    const std::scoped_lock lock(mutex_);
    int64_t total = unowned_live;
    for (const Shelves* shelves : threads_) total += shelves->live_bytes;
    return total;
  }

  int64_t cached_bytes() {
    const std::scoped_lock lock(mutex_);
    size_t total = cached_ + in_magazines_;
    for (const Shelves* shelves : threads_) total += bytes_on(*shelves);
    return static_cast<int64_t>(total);
  }

  /// The live bytes that no living thread has counted.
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

  void release_magazines() {
    for (size_t size_class = 0; size_class < kThreadClasses; ++size_class) {
      for (MagazineStack& stack : magazines_[size_class]) {
        while (!stack.empty()) system_free_all(stack.pop(), size_class);
      }
    }
    in_magazines_ = 0;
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
  std::array<std::array<MagazineStack, 2>, kThreadClasses> magazines_;
  std::vector<Shelves*> threads_;
  size_t in_use_ = 0, peak_ = 0, cached_ = 0, in_magazines_ = 0;
  uint64_t clock_ = 0;
};

// Never destroyed: tensors in static variables are freed after any destructor of ours would have run.
SharedPool& pool() {
  static auto* const instance = new SharedPool;
  return *instance;
}

[[gnu::tls_model("initial-exec")]] constinit thread_local bool thread_is_ending = false;

struct ShelvesOwner {
  ShelvesOwner() { pool().enrol(this_thread_shelves = new Shelves); }
  ~ShelvesOwner() {
    thread_is_ending = true;
    pool().retire(this_thread_shelves);
    release(*this_thread_shelves);
    delete std::exchange(this_thread_shelves, nullptr);
  }
};

// Null once the thread has begun to end, when later thread-local destructors may still free tensors.
Shelves* own_shelves() {
  if (kCaching && this_thread_shelves == nullptr && !thread_is_ending) {
    thread_local const ShelvesOwner owner;
  }
  return this_thread_shelves;
}

}  // namespace

void* allocate_elsewhere(size_t bytes, BlockUse use) {
  if (!kCaching || bytes > kLargestCachedBlock) return system_allocate(bytes);
  const size_t size_class = class_of(bytes);
  if (bytes > kLargestThreadBlock) return pool().allocate(size_class);
  if (Shelves* shelves = own_shelves()) {
    Shelf& shelf = shelves->of(size_class, use);
    shelf.open =
        shelf.reserve.empty() ? pool().take_magazine(size_class, use) : std::exchange(shelf.reserve, {});
    shelf.in_reserve.set(0);
    if (!shelf.open.empty()) {
      shelf.in_open.set(kMagazineBlocks[size_class]);
      return shelf.take();
    }
  }
  return system_allocate(size_of(size_class));
}

void free_elsewhere(void* block, size_t bytes, BlockUse use) noexcept {
  if (!kCaching || bytes > kLargestCachedBlock) return system_free(block, bytes);
  const size_t size_class = class_of(bytes);
  if (bytes > kLargestThreadBlock) return pool().free(block, size_class);
  Shelves* shelves = own_shelves();
  if (shelves == nullptr) return system_free(block, size_of(size_class));
  Shelf& shelf = shelves->of(size_class, use);
  if (shelf.in_open == kMagazineBlocks[size_class]) {
    if (!shelf.reserve.empty()) pool().keep_magazine(shelf.reserve, size_class, use);
    shelf.reserve = std::exchange(shelf.open, {});
    shelf.in_reserve.set(shelf.in_open);
    shelf.in_open.set(0);
  }
  shelf.put(block);
}

void count_elsewhere(int64_t change) noexcept { pool().unowned_live += change; }

int64_t live_bytes() { return pool().live_bytes(); }
int64_t cached_bytes() { return pool().cached_bytes(); }

void release_cached_blocks() {
  if (Shelves* shelves = this_thread_shelves) release(*shelves);
  pool().release();
  scalable_allocation_command(TBBMALLOC_CLEAN_ALL_BUFFERS, nullptr);
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace eagre::core
