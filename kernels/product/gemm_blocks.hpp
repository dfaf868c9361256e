// The blocks into which products are cut, so that their factors stay in the caches. Include it after
// `simd.hpp`.
#if defined(EAGRE_GEMM_BLOCKS) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_GEMM_BLOCKS
#undef EAGRE_GEMM_BLOCKS
#else
#define EAGRE_GEMM_BLOCKS
#endif

#include <algorithm>
#include <tuple>

#include "core/shape.hpp"
#include "core/threads/machine.hpp"
#include "kernels/product/gemm_tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

// A product of up to this many rows has tiles that are four vectors wide.
inline constexpr int kFewRows = 3;

// The terms that a tile sums before it is stored: enough to hide the store, and few enough for a panel of
// `right` to stay in the first-level cache beside the rows that pass by.
inline constexpr int64_t kPanelDepth = 256;
// Blocks of rows are sized as if rows were at least this long, since their results need room in the cache
// too.
inline constexpr int64_t kShortRow = 256;
// The packed panels that a thread keeps: enough that packing `left` again for each such block is cheap.
inline constexpr int64_t kKeptColumns = 1024;

template <class T>
inline constexpr int64_t kLineElements = core::kAlignment / sizeof(T);

constexpr int64_t round_up(int64_t count, int64_t multiple) {
  return core::ceil_div(count, multiple) * multiple;
}

// The size of the fewest equal pieces of `count` that are at most about `limit`.
constexpr int64_t even_piece(int64_t count, int64_t limit, int64_t multiple) {
  return count <= limit ? count : round_up(core::ceil_div(count, core::ceil_div(count, limit)), multiple);
}

// How many rows of this length fill half of the second-level cache.
template <class T>
int64_t rows_in_cache(int64_t length) {
  return std::max<int64_t>(
      core::level2_cache_bytes() / 2 / (std::max(length, kShortRow) * int64_t{sizeof(T)}), kPanelWidth<T>);
}

// An odd number of cache lines, so that consecutive rows fall in different sets.
template <class T>
int64_t padded_stride(int64_t columns) {
  return (core::ceil_div(columns, kLineElements<T>) | 1) * kLineElements<T>;
}

// Asks for the cache lines of the `next` panel, a few before each tile. Packing it then waits for nothing.
template <class T, class S>
void multiply_while_fetching(const Gemm<T>& panel, Matrix<const S> next) {
  const bool is_row_major = next.column_stride == 1;
  const int64_t runs = is_row_major ? panel.depth : kPanelWidth<T>;
  const int64_t run_stride = is_row_major ? next.row_stride : next.column_stride;
  const int64_t run_length = is_row_major ? kPanelWidth<T> : panel.depth;
  const int64_t tiles = panel.rows / kTileRows;
  const int64_t share = core::ceil_div(runs * core::ceil_div(run_length, kLineElements<S>), tiles);
  int64_t run = 0, start = 0;
  for (int64_t tile = 0; tile < tiles; ++tile) {
    for (int64_t line = 0; line < share && start < run_length; ++line) {
      __builtin_prefetch(next.data + run * run_stride + start, 0, 2);
      if (++run == runs) std::tie(run, start) = std::pair(0, start + kLineElements<S>);
    }
    outer_tiles<T, kTileRows, 2>(panel, tile * kTileRows, (tile + 1) * kTileRows);
  }
  cover_with_outer_tiles<T, kTileRows, 2>(panel, tiles * kTileRows);
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
