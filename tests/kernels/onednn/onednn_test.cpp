#include "kernels/onednn/kernel.hpp"

#include <numeric>
#include <vector>

#include "core/threads/parallel.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"

namespace {

namespace onednn = eagre::kernels::onednn;

constexpr int64_t kBytes = int64_t{1} << 20U;

// How many values had been made when the one for `key` was.
int birth_of(int64_t key) {
  static int made = 0;
  return *onednn::cached(key, kBytes, [] { return ++made; });
}

}  // namespace

TEST_CASE("a cached kernel serves its key and its thread count alone", "[onednn]") {
  const testing::ThreadCount two(2);
  const int first = birth_of(-1);
  CHECK(birth_of(-1) == first);
  CHECK(birth_of(-2) != first);
  const testing::ThreadCount three(3);
  CHECK(birth_of(-1) != first);
}

TEST_CASE("the kernel cache drops what is not used", "[onednn]") {
  const int used = birth_of(-3);
  const int unused = birth_of(-4);
  for (int64_t key = 0; key < 2000; ++key) {
    birth_of(key);
    birth_of(-3);
  }
  CHECK(birth_of(-3) == used);
  CHECK(birth_of(-4) != unused);
  CHECK(onednn::cached_bytes() == onednn::kCacheBytes);
}

TEST_CASE("stats count oneDNN's kernels, and empty_cache drops all that holds them", "[onednn]") {
  eagre::empty_cache();
  const int64_t before = eagre::stats().cached_bytes;
  const std::weak_ptr kernel = onednn::cached({}, kBytes, [] {
    return onednn::Kernel::reorder(onednn::strided({2, 3}, {3, 1}), onednn::strided({2, 3}, {1, 2}));
  });
  CHECK(eagre::stats().cached_bytes == before + kBytes);
  const int capacity = dnnl::get_primitive_cache_capacity();
  eagre::empty_cache();
  CHECK(kernel.expired());
  CHECK(eagre::stats().cached_bytes == before);
  CHECK(dnnl::get_primitive_cache_capacity() == capacity);
}

TEST_CASE("a failure of oneDNN is an Error", "[onednn]") {
  const auto mismatched = [] {
    return onednn::Kernel::reorder(onednn::strided({2, 3}, {3, 1}), onednn::strided({2, 4}, {4, 1}));
  };
  CHECK_THROWS_AS(onednn::cached({}, kBytes, mismatched), eagre::Error);
}

TEST_CASE("one kernel runs in several tasks at once", "[onednn]") {
  constexpr int64_t kSize = 300;
  const testing::ThreadCount threads(4);
  const auto transpose = onednn::cached({}, kBytes, [] {
    return onednn::Kernel::reorder(onednn::strided({kSize, kSize}, {kSize, 1}),
                                   onednn::strided({kSize, kSize}, {1, kSize}));
  });
  std::vector<float> source(kSize * kSize);
  std::iota(source.begin(), source.end(), 0.0F);
  std::vector<float> expected(source.size());
  for (int64_t i = 0; i < kSize * kSize; ++i) expected[i] = source[i % kSize * kSize + i / kSize];

  std::vector<std::vector<float>> results(3, std::vector<float>(source.size()));
  eagre::core::parallel_tasks(3, [&](int i) {
    transpose->run({{DNNL_ARG_FROM, source.data()}, {DNNL_ARG_TO, results[i].data()}});
  });
  for (const auto& result : results) CHECK((result == expected));
}
