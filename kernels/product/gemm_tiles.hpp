// Covers the result of a product with tiles that stay in registers. Include it after `simd.hpp`.
#if defined(EAGRE_GEMM_TILES) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_GEMM_TILES
#undef EAGRE_GEMM_TILES
#else
#define EAGRE_GEMM_TILES
#endif

#include "kernels/product/gemm_pack.hpp"
#include "kernels/product/register_tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

/// Writes the last columns of a result, which do not fill `tile`.
template <class T>
HWY_NOINLINE void store_ragged_tile(const Gemm<T>& product, int64_t first_row, int64_t first_column,
                                    const T* tile, int64_t rows, int64_t tile_width) {
  using V = Vec<T>;
  const int64_t columns = product.columns - first_column;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; i += V::kLanes) {
      const int64_t count = std::min(V::kLanes, columns - i);
      V sum = V::load(tile + row * tile_width + i);
      if (product.addend.data != nullptr)
        sum = sum + V::load(&product.addend(first_row + row, first_column + i), count);
      sum.store(&product.result(first_row + row, first_column + i), count);
    }
  }
}

/// The left factor of a `RegisterTile`, from the rows of a matrix.
template <class T>
struct MatrixRows {
  HWY_INLINE Vec<T> factor(int row, int /*vector*/) const {
    return {hn::Set(typename Vec<T>::Tag(), matrix.data[row * matrix.row_stride])};
  }
  HWY_INLINE void advance() { matrix.data += matrix.column_stride; }

  Matrix<const T> matrix;
};

/// Computes the rows `[begin, end)`, a multiple of `Rows` in number. The rows of `right` are adjacent
/// elements, readable up to a multiple of the tile's width.
template <class T, int Rows, int Vectors>
HWY_NOINLINE void outer_tiles(const Gemm<T>& product, int64_t begin, int64_t end) {
  using Tile = RegisterTile<T, Rows, Vectors>;
  for (int64_t row = begin; row < end; row += Rows) {
    for (int64_t column = 0; column < product.columns; column += Tile::kWidth) {
      Tile tile;
      tile.multiply(MatrixRows<T>{product.left.from(row, 0)}, product.right.data + column,
                    product.right.row_stride, product.depth);
      if (column + Tile::kWidth > product.columns) [[unlikely]] {
        T spilled[Rows * Tile::kWidth];
        tile.store(EvenRows<T>{spilled, Tile::kWidth});
        store_ragged_tile(product, row, column, spilled, Rows, Tile::kWidth);
        break;
      }
      const Matrix<const T>& addend = product.addend;
      if (addend.data != nullptr)
        tile.add(EvenRows<const T>{addend.data + row * addend.row_stride + column, addend.row_stride});
      tile.store(EvenRows<T>{product.result.data + row * product.result.row_stride + column,
                             product.result.row_stride});
    }
  }
}

/// Covers the rows from `begin` on with the tallest tiles that fit.
template <class T, int Rows, int Vectors>
HWY_INLINE void cover_with_outer_tiles(const Gemm<T>& product, int64_t begin = 0) {
  const int64_t end = product.rows - (product.rows - begin) % Rows;
  if (begin < end) outer_tiles<T, Rows, Vectors>(product, begin, end);
  if constexpr (Rows > 1) {
    // Each height is compiled, so only the low ones are all there.
    if (end < product.rows)
      cover_with_outer_tiles<T, (Rows > 6 ? Rows / 2 : Rows - 1), Vectors>(product, end);
  }
}

inline constexpr int kInnerTileColumns = 4;

/// The sum of the lanes of each vector.
template <class T>
HWY_INLINE void store_lane_sums(T* totals, Vec<T> (&vectors)[kInnerTileColumns]) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kBlockLanes<T> == kInnerTileColumns) {
    transpose_blocks(vectors);
    T lanes[Vec<T>::kLanes];
    ((vectors[0] + vectors[1]) + (vectors[2] + vectors[3])).store(lanes);
    const hn::Full128<T> block;
    auto total = hn::LoadU(block, lanes);
    for (int64_t i = kBlockLanes<T>; i < Vec<T>::kLanes; i += kBlockLanes<T>)
      total = hn::Add(total, hn::LoadU(block, lanes + i));
    return hn::StoreU(total, block, totals);
  }
#endif
  EAGRE_UNROLLED for (int i = 0; i < kInnerTileColumns; ++i) totals[i] = sum_of_lanes(vectors[i]);
}

/// A tile as inner products of rows of `left` and columns of `right`, which are both adjacent elements.
template <class T, int Rows>
struct InnerTile {
  using V = Vec<T>;

  /// `depth` is at least one vector.
  HWY_INLINE void multiply(int64_t depth) {
    EAGRE_UNROLLED for (auto& row : sums) { EAGRE_UNROLLED for (V& sum : row) sum = V::splat(0); }
    int64_t k = 0;
    for (; k + V::kLanes <= depth; k += V::kLanes) step<false>(k, first_lanes<T>(0));
    if (k < depth) step<true>(depth - V::kLanes, first_lanes<T>(k + V::kLanes - depth));
  }

  // The last step reaches back over elements that are already `counted`.
  template <bool IsLast>
  HWY_INLINE void step(int64_t k, Mask<T> counted) {
    V factors[Rows];
    EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) factors[row] = V::load(rows[row] + k);
    EAGRE_UNROLLED for (int i = 0; i < kInnerTileColumns; ++i) {
      const V column = V::load(columns[i] + k);
      EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) {
        const V sum = multiply_add(factors[row], column, sums[row][i]);
        sums[row][i] = IsLast ? choose(counted, sums[row][i], sum) : sum;
      }
    }
  }

  const T* rows[Rows];
  const T* columns[kInnerTileColumns];
  V sums[Rows][kInnerTileColumns];
};

template <class T>
HWY_INLINE void store_totals(const Gemm<T>& product, int64_t row, int64_t column, const T* totals,
                             int64_t count) {
  const Matrix<T> result = product.result.from(row, column);
  if (product.addend.data == nullptr) {
    EAGRE_UNROLLED for (int i = 0; i < kInnerTileColumns; ++i) {
      if (i < count) result(0, i) = totals[i];
    }
    return;
  }
  const Matrix<const T> addend = product.addend.from(row, column);
  EAGRE_UNROLLED for (int i = 0; i < kInnerTileColumns; ++i) {
    if (i < count) result(0, i) = totals[i] + addend(0, i);
  }
}

/// Computes `Rows` rows from `first_row` on. The result and the addend may have any strides.
template <class T, int Rows>
HWY_NOINLINE void inner_tiles(const Gemm<T>& product, int64_t first_row) {
  for (int64_t column = 0; column < product.columns; column += kInnerTileColumns) {
    const int64_t count = std::min<int64_t>(kInnerTileColumns, product.columns - column);
    InnerTile<T, Rows> tile;
    EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) tile.rows[row] = &product.left(first_row + row, 0);
    EAGRE_UNROLLED for (int i = 0; i < kInnerTileColumns; ++i) tile.columns[i] =
        &product.right(0, column + (i < count ? i : 0));
    tile.multiply(product.depth);
    EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) {
      T totals[kInnerTileColumns];
      store_lane_sums(totals, tile.sums[row]);
      store_totals(product, first_row + row, column, totals, count);
    }
  }
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
