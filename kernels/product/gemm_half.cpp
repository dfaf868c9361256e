#include "kernels/product/gemm_half.hpp"

#include <algorithm>

#include "core/memory/allocator.hpp"

#define EAGRE_SIMD_SOURCE "kernels/product/gemm_half.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"
// The tiles need `Vec`.
#include "kernels/product/gemm_blocks.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// A column-major matrix is widened in pieces of this many rows, which are transposed from the first-level
// cache.
constexpr int64_t kTurnedRows = 128;
// Sums are rounded when this many columns are complete: they are still in the cache, and fill whole lines.
constexpr int64_t kRoundedColumns = 128;
// A weight that is read only once comes from memory, and is asked for this many elements ahead.
constexpr int64_t kStreamedAhead = 4096;

template <class To, class From>
HWY_NOINLINE void convert_rows(Matrix<To> target, Matrix<const From> source, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) convert_run(&target(row, 0), &source(row, 0), columns);
}

template <class T>
void pack_wide(Matrix<float> target, Matrix<const T> source, int64_t rows, int64_t columns) {
  if (source.column_stride == 1) return convert_rows(target, source, rows, columns);
  if (source.row_stride != 1) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < columns; ++i) target(row, i) = static_cast<float>(source(row, i));
    }
    return;
  }
  constexpr int64_t kWidth = kPanelWidth<float>;
  alignas(core::kAlignment) float memory[kWidth * kTurnedRows];
  const Matrix<float> turned{memory, kTurnedRows};
  for (int64_t column = 0; column < columns; column += kWidth) {
    const int64_t width = std::min(kWidth, columns - column);
    for (int64_t row = 0; row < rows; row += kTurnedRows) {
      const int64_t height = std::min(kTurnedRows, rows - row);
      convert_rows(turned, source.from(row, column).transposed(), width, height);
      pack<float>(target.from(row, column), turned.transposed(), height, width);
    }
  }
}

template <class T>
void round_rows(Matrix<T> target, Matrix<const float> source, int64_t rows, int64_t columns) {
  convert_rows(target, source, rows, columns);
}

template <class T>
void pack_wide_panel(float* panel, Matrix<const T> right, int64_t depth, int64_t columns) {
  if (columns < kPanelWidth<float>) std::fill_n(panel, depth * kPanelWidth<float>, 0.0F);
  pack_wide({panel, kPanelWidth<float>}, right, depth, columns);
}

template <class T>
void pack_all_wide_panels(float* panels, Matrix<const T> right, int64_t depth, int64_t columns) {
  for (int64_t column = 0; column < columns; column += kPanelWidth<float>)
    pack_wide_panel(panels + column * depth, right.from(0, column), depth,
                    std::min(kPanelWidth<float>, columns - column));
}

// Where the columns of a block are added up. A float result holds its own sums.
template <class T, class Result>
class Sums {
 public:
  Sums(const Gemm<T, Result>& block, int64_t /*columns*/) : block_(block) {}

  Matrix<float> from(int64_t column) const { return block_.result.from(0, column); }
  Matrix<const float> addend(int64_t column) const {
    return block_.addend.data == nullptr ? block_.addend : block_.addend.from(0, column);
  }
  void finish(int64_t /*column*/, int64_t /*count*/) const {}

 private:
  const Gemm<T, Result>& block_;
};

// Those of a half result lie apart, with room for `columns` of them at a time.
template <class T>
class Sums<T, T> {
 public:
  Sums(const Gemm<T>& block, int64_t columns)
      : block_(block),
        columns_(columns),
        stride_(padded_stride<float>(columns)),
        memory_(block.rows * stride_ + block.columns),
        bias_(&memory_[block.rows * stride_]) {
    if (block.addend.data != nullptr) convert_run(bias_, block.addend.data, block.columns);
  }

  Matrix<float> from(int64_t column) const { return {&memory_[column % columns_], stride_}; }
  Matrix<const float> addend(int64_t column) const {
    return {block_.addend.data == nullptr ? nullptr : bias_ + column};
  }
  void finish(int64_t column, int64_t count) const {
    round_rows<T>(block_.result.from(0, column), from(column), block_.rows, count);
  }

 private:
  const Gemm<T>& block_;
  int64_t columns_, stride_;
  core::Scratch<float> memory_;
  float* bias_;
};

// Adds the product of each row with a few columns of adjacent elements to its sums.
template <class T>
HWY_FLATTEN void add_inner_products(const Gemm<float>& product, Matrix<const T> right) {
  using V = Vec<float>;
  for (int64_t column = 0; column < product.columns; column += kInnerTileColumns) {
    const int64_t count = std::min<int64_t>(kInnerTileColumns, product.columns - column);
    const T* columns[kInnerTileColumns];
    for (int i = 0; i < kInnerTileColumns; ++i) columns[i] = &right(0, column + (i < count ? i : 0));
    for (int64_t row = 0; row < product.rows; ++row) {
      const float* const factors = &product.left(row, 0);
      V sums[kInnerTileColumns] = {V::splat(0), V::splat(0), V::splat(0), V::splat(0)};
      for_each_vector<float>(0, product.depth, [&](auto lanes) EAGRE_SIMD_LAMBDA {
        for (int64_t i = 0; i < kInnerTileColumns * V::kLanes; i += kLineElements<T>)
          __builtin_prefetch(columns[0] + kStreamedAhead + kInnerTileColumns * lanes.start + i);
        const V factor = lanes.load(factors);
        EAGRE_UNROLLED for (int i = 0; i < kInnerTileColumns; ++i) sums[i] =
            multiply_add(factor, lanes.load(columns[i]), sums[i]);
      });
      float totals[kInnerTileColumns];
      store_lane_sums(totals, sums);
      for (int64_t i = 0; i < count; ++i) product.result(row, column + i) += totals[i];
    }
  }
}

// Adds `Terms` rows of adjacent elements, from row `k` on, to the sums of each row.
template <int Terms, class T>
HWY_FLATTEN void add_scaled_rows(const Gemm<float>& product, Matrix<const T> right, int64_t k) {
  const T* const first = &right(k, 0);
  const int64_t stride = right.row_stride;
  for (int64_t row = 0; row < product.rows; ++row) {
    Vec<float> factors[Terms];
    for (int i = 0; i < Terms; ++i) factors[i] = Vec<float>::splat(product.left(row, k + i));
    float* const sums = &product.result(row, 0);
    for_each_vector<float>(0, product.columns, [&](auto lanes) EAGRE_SIMD_LAMBDA {
      Vec<float> sum = lanes.load(sums);
      EAGRE_UNROLLED for (int i = 0; i < Terms; ++i) sum =
          multiply_add(factors[i], lanes.load(first + i * stride), sum);
      lanes.store(sums, sum);
    });
  }
}

// Each element of `right` is read where it lies, and widened in a register.
template <class T, class Result>
void multiply_streaming(const Gemm<T, Result>& block) {
  constexpr int kTerms = 8;
  const core::Scratch<float> left(block.rows * block.depth);
  pack_wide({left.data(), block.depth}, block.left, block.rows, block.depth);
  const Sums<T, Result> sums(block, block.columns);
  const Gemm<float> wide{block.rows, block.columns, block.depth,   {left.data(), block.depth},
                         {},         sums.from(0),  sums.addend(0)};
  for (int64_t row = 0; row < block.rows; ++row) {
    for (int64_t i = 0; i < block.columns; ++i)
      wide.result(row, i) = wide.addend.data == nullptr ? 0 : wide.addend(row, i);
  }
  if (block.right.row_stride == 1) {
    add_inner_products(wide, block.right);
  } else {
    int64_t k = 0;
    for (; k + kTerms <= block.depth; k += kTerms) add_scaled_rows<kTerms>(wide, block.right, k);
    for (; k < block.depth; ++k) add_scaled_rows<1>(wide, block.right, k);
  }
  sums.finish(0, block.columns);
}

// Completes `wide` with one panel of `right` after another, of which `available` columns may be fetched.
template <class T>
void multiply_wide_panels(const Gemm<float>& wide, Matrix<const T> right, int64_t available,
                          Panels<float> panels) {
  constexpr int64_t kWidth = kPanelWidth<float>;
  alignas(core::kAlignment) float memory[kPanelDepth * kWidth];
  for (int64_t column = 0; column < wide.columns; column += kWidth) {
    const int64_t count = std::min(kWidth, wide.columns - column);
    if (panels.data == nullptr) pack_wide_panel(memory, right.from(0, column), wide.depth, count);
    const Gemm<float> panel{wide.rows,
                            count,
                            wide.depth,
                            wide.left,
                            {panels.data == nullptr ? memory : panels.from(0, column).data, kWidth},
                            wide.result.from(0, column),
                            wide.addend.data == nullptr ? wide.addend : wide.addend.from(0, column)};
    if (panels.data == nullptr && wide.rows >= kTileRows && column + 2 * kWidth <= available) {
      multiply_while_fetching(panel, right.from(0, column + kWidth));
    } else if (count > Vec<float>::kLanes) {
      cover_with_outer_tiles<float, kTileRows, 2>(panel);
    } else {
      cover_with_outer_tiles<float, kTileRows, 1>(panel);
    }
  }
}

template <class T, class Result>
void multiply_widening(const Gemm<T, Result>& block, Panels<float> panels) {
  const int64_t depth = even_piece(block.depth, kPanelDepth, 8);
  const int64_t stride = padded_stride<float>(depth);
  const core::Scratch<float> left(block.rows * stride);
  const Sums<T, Result> sums(block,
                             depth < block.depth ? block.columns : std::min(block.columns, kRoundedColumns));
  for (int64_t k = 0; k < block.depth; k += depth) {
    const int64_t terms = std::min(depth, block.depth - k);
    pack_wide({left.data(), stride}, block.left.from(0, k), block.rows, terms);
    for (int64_t column = 0; column < block.columns; column += kRoundedColumns) {
      const int64_t count = std::min(kRoundedColumns, block.columns - column);
      const Gemm<float> wide{block.rows,
                             count,
                             terms,
                             {left.data(), stride},
                             {},
                             sums.from(column),
                             k == 0 ? sums.addend(column) : Matrix<const float>(sums.from(column))};
      multiply_wide_panels(wide, block.right.from(k, column), block.columns - column, panels.from(k, column));
      if (k + terms == block.depth) sums.finish(column, count);
    }
  }
}

template <class Product>
void multiply_halves(const Product& product, Panels<float> panels) {
  const bool streams =
      product.rows <= kFewRows && (product.right.row_stride == 1 || product.right.column_stride == 1);
  const int64_t rows = even_piece(product.rows, rows_in_cache<float>(kPanelDepth), kTileRows);
  const int64_t columns = even_piece(product.columns, kKeptColumns, kRoundedColumns);
  for (int64_t column = 0; column < product.columns; column += columns) {
    for (int64_t row = 0; row < product.rows; row += rows) {
      const Product block = product.block(row, column, std::min(rows, product.rows - row),
                                          std::min(columns, product.columns - column));
      streams ? multiply_streaming(block) : multiply_widening(block, panels.from(0, column));
    }
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

template <core::Half T, class Result>
void half_gemm(const Gemm<T, Result>& product, Panels<float> panels) {
  using Product = Gemm<T, Result>;
  EAGRE_SIMD_BEST(multiply_halves<Product>)(product, panels);
}

template <core::Half T>
void pack_wide_panels(float* panels, Matrix<const T> right, int64_t depth, int64_t columns) {
  EAGRE_SIMD_BEST(pack_all_wide_panels<T>)(panels, right, depth, columns);
}

template <core::Half T>
void widen_matrix(Matrix<float> target, Matrix<const T> source, int64_t rows, int64_t columns) {
  EAGRE_SIMD_BEST(pack_wide<T>)(target, source, rows, columns);
}

template <core::Half T>
void round_matrix(Matrix<T> target, Matrix<const float> source, int64_t rows, int64_t columns) {
  EAGRE_SIMD_BEST(round_rows<T>)(target, source, rows, columns);
}

#define EAGRE_INSTANTIATE_HALF(T)                                               \
  template void half_gemm(const Gemm<T>&, Panels<float>);                       \
  template void half_gemm(const Gemm<T, float>&, Panels<float>);                \
  template void pack_wide_panels(float*, Matrix<const T>, int64_t, int64_t);    \
  template void widen_matrix(Matrix<float>, Matrix<const T>, int64_t, int64_t); \
  template void round_matrix(Matrix<T>, Matrix<const float>, int64_t, int64_t);
EAGRE_INSTANTIATE_HALF(core::BFloat16)
EAGRE_INSTANTIATE_HALF(core::Float16)
#undef EAGRE_INSTANTIATE_HALF

}  // namespace eagre::kernels
#endif
