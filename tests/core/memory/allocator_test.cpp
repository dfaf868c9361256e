#include "core/memory/allocator.hpp"

#include <algorithm>
#include <cstring>
#include <thread>
#include <vector>

#include "eagre/eagre.hpp"
#include "support/catch.hpp"

using namespace eagre;
using namespace eagre::core;

TEST_CASE("blocks of every size are aligned and apart") {
  std::vector<std::pair<char*, size_t>> blocks;
  for (size_t bytes = 0; bytes < 3'000'000; bytes += 1 + bytes / 7) {
    auto* block = static_cast<char*>(allocate_block(bytes));
    CHECK(reinterpret_cast<uintptr_t>(block) % kAlignment == 0);
    std::memset(block, static_cast<char>(bytes), bytes);
    blocks.emplace_back(block, bytes);
  }
  for (const auto& [block, bytes] : blocks) {
    CHECK(std::string_view(block, bytes).find_first_not_of(static_cast<char>(bytes)) ==
          std::string_view::npos);
    free_block(block, bytes);
  }
}

TEST_CASE("a freed block serves the next request of about its size, until the cache is emptied") {
  const size_t bytes = GENERATE(size_t{1000}, size_t{1'000'000});
  release_cached_blocks();
  const int64_t before = cached_bytes();
  void* const first = allocate_block(bytes);
  free_block(first, bytes);
  const bool is_caching = cached_bytes() > before;  // It is not under a sanitizer.
  void* const second = allocate_block(bytes - 1);
  if (is_caching) CHECK(second == first);
  free_block(second, bytes - 1);
  release_cached_blocks();
  CHECK(cached_bytes() == before);
}

TEST_CASE("sizes that are no longer used do not pile up in the cache") {
  constexpr size_t kLargest = size_t{64} << 20U;
  release_cached_blocks();
  const int64_t before = cached_bytes();
  for (size_t bytes = 1U << 20U; bytes <= kLargest; bytes += bytes / 8)
    free_block(allocate_block(bytes), bytes);
  CHECK(cached_bytes() - before <= static_cast<int64_t>(4 * kLargest));
  release_cached_blocks();
}

TEST_CASE("live bytes follow a tensor from the thread that made it to the one that frees it") {
  const int64_t before = live_bytes();
  Tensor made_elsewhere;
  std::thread([&] { made_elsewhere = empty(1000); }).join();
  CHECK(live_bytes() - before == 4000);
  Tensor view = made_elsewhere.slice(0, 0, 1);
  made_elsewhere = Tensor();
  CHECK(live_bytes() - before == 4000);
  view = Tensor();
  CHECK(live_bytes() == before);
}
