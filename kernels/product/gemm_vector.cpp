#include "kernels/product/gemm_vector.hpp"

#include <algorithm>

#include "core/memory/allocator.hpp"
#include "core/shape.hpp"
#include "core/threads/machine.hpp"

#define EAGRE_SIMD_SOURCE "kernels/product/gemm_vector.cpp"
#include "kernels/simd/simd.hpp"
// The tiles need `Vec`.
#include "kernels/product/gemm_blocks.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// The rows of `right` that are read side by side when each is used only once: as many as a prefetcher
// follows.
constexpr int64_t kStreamedRows = 16;
// Inner products are summed in pieces of this length, so that their error grows slowly.
constexpr int64_t kInnerDepth = 2048;
// A factor whose rows lie far apart crowds a few cache sets. A copy pays if this many tiles read it.
constexpr int64_t kUsesThatRepayPacking = 8;
// The rows of a tile crowd no set if they are at most this far apart.
constexpr int64_t kNearRows = 512;

template <class T>
Gemm<T> transposed(const Gemm<T>& product) {
  return {product.columns,
          product.rows,
          product.depth,
          product.right.transposed(),
          product.left.transposed(),
          product.result.transposed(),
          product.addend.transposed()};
}

template <class T>
bool is_scattered(const Matrix<const T>& matrix, int64_t rows, int64_t columns) {
  const int64_t span = (rows - 1) * matrix.row_stride + (columns - 1) * matrix.column_stride;
  return span * int64_t{sizeof(T)} > core::level1_cache_bytes();
}

// The columns of the next panel. A shallow one is several tiles wide, so that the result is written in runs.
template <class T>
int64_t panel_columns(int64_t remaining, int64_t depth) {
  if (remaining < kPanelWidth<T>) return remaining;
  const auto tiles = std::max<int64_t>(kPanelDepth / 2 / depth, 1);
  return std::min(tiles, remaining / kPanelWidth<T>) * kPanelWidth<T>;
}

// The packed panels of a block of `right`, which the first band of rows leaves for the others.
template <class T>
struct KeptPanels {
  T* data = nullptr;
  bool are_packed = false;
};

// One panel of `right` at a time meets all of `left`.
template <class T>
void multiply_panels(const Gemm<T>& product, KeptPanels<T> kept) {
  alignas(core::kAlignment) T one_panel[kPanelDepth * kPanelWidth<T>];
  for (int64_t column = 0; column < product.columns;) {
    Gemm<T> panel =
        product.block(0, column, product.rows, panel_columns<T>(product.columns - column, product.depth));
    const int64_t width = round_up(panel.columns, Vec<T>::kLanes);
    const bool repays_packing =
        panel.rows >= kUsesThatRepayPacking * kTileRows && is_scattered(panel.right, panel.depth, width);
    if (panel.right.column_stride != 1 || panel.columns < width || repays_packing || kept.data != nullptr) {
      T* const packed = kept.data == nullptr ? one_panel : kept.data + column * panel.depth;
      if (!kept.are_packed) {
        if (panel.columns < width) std::fill_n(packed, panel.depth * width, T{0});
        pack<T>({packed, width}, panel.right, panel.depth, panel.columns);
      }
      panel.right = {packed, width};
    }
    if (repays_packing && !kept.are_packed && width == kPanelWidth<T> &&
        column + 2 * width <= product.columns) {
      multiply_while_fetching(panel, product.right.from(0, column + width));
    } else if (width >= kPanelWidth<T>) {
      cover_with_outer_tiles<T, kTileRows, 2>(panel);
    } else {
      cover_with_outer_tiles<T, kTileRows, 1>(panel);
    }
    column += panel.columns;
  }
}

template <class T>
void multiply_block(Gemm<T> block, KeptPanels<T> kept = {}) {
  const bool is_dense = block.left.column_stride == 1 && block.left.row_stride <= kNearRows;
  if (is_dense || block.columns < kUsesThatRepayPacking * kPanelWidth<T> ||
      !is_scattered(block.left, block.rows, block.depth)) {
    return multiply_panels(block, kept);
  }
  const int64_t stride = padded_stride<T>(block.depth);
  const core::Scratch<T> packed(block.rows * stride);
  pack<T>({packed.data(), stride}, block.left, block.rows, block.depth);
  block.left = {packed.data(), stride};
  multiply_panels(block, kept);
}

// Gathering a panel from beyond the second-level cache is slow, so it is done once for all bands.
template <class T>
void multiply_with_kept_panels(const Gemm<T>& product, int64_t rows, int64_t depth) {
  const int64_t columns = even_piece(product.columns, kKeptColumns, kPanelWidth<T>);
  const core::Scratch<T> panels(round_up(columns, kPanelWidth<T>) * depth);
  for (int64_t column = 0; column < product.columns; column += columns) {
    for (int64_t k = 0; k < product.depth; k += depth) {
      const Gemm<T> terms = product.terms(k, std::min(depth, product.depth - k));
      for (int64_t row = 0; row < product.rows; row += rows) {
        multiply_block<T>(terms.block(row, column, std::min(rows, product.rows - row),
                                      std::min(columns, product.columns - column)),
                          {panels.data(), row > 0});
      }
    }
  }
}

template <class T>
void multiply_in_blocks(const Gemm<T>& product) {
  const int64_t depth = even_piece(product.depth, kPanelDepth, 8);
  const int64_t rows = even_piece(product.rows, rows_in_cache<T>(depth), kTileRows);
  if (product.rows > rows &&
      product.depth * product.columns * int64_t{sizeof(T)} > core::level2_cache_bytes())
    return multiply_with_kept_panels(product, rows, depth);
  for (int64_t row = 0; row < product.rows; row += rows) {
    const Gemm<T> band = product.block(row, 0, std::min(rows, product.rows - row), product.columns);
    for (int64_t k = 0; k < product.depth; k += depth)
      multiply_block(band.terms(k, std::min(depth, product.depth - k)));
  }
}

// Each element of `right` is used once, so it is read where it lies, and in order.
template <class T>
void multiply_few_rows(const Gemm<T>& product) {
  const int64_t depth = product.columns <= 4 * kLineElements<T> ? kPanelDepth : kStreamedRows;
  for (int64_t k = 0; k < product.depth; k += depth)
    cover_with_outer_tiles<T, kFewRows, 4>(product.terms(k, std::min(depth, product.depth - k)));
}

template <class T>
void multiply_outer(const Gemm<T>& product) {
  const bool streams = product.rows <= kFewRows && product.right.column_stride == 1;
  const int64_t wide = streams ? product.columns - product.columns % (4 * Vec<T>::kLanes) : 0;
  if (wide > 0) multiply_few_rows(product.block(0, 0, product.rows, wide));
  if (wide < product.columns)
    multiply_in_blocks(product.block(0, wide, product.rows, product.columns - wide));
}

template <class T>
void add_rows(Matrix<T> sums, Matrix<const T> addend, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, sums.data += sums.row_stride, addend.data += addend.row_stride) {
    for (int64_t column = 0; column < columns; ++column) sums.data[column] += addend.data[column];
  }
}

// Computes the transposed product, in which the vectors run down the columns of the result, and turns it
// over.
template <class T>
void multiply_transposed(const Gemm<T>& product) {
  const int64_t rows = std::min(product.rows, kShortRow);
  const int64_t columns = std::min(product.columns, rows_in_cache<T>(kShortRow));
  // The addend joins the first block of terms, as it does in the product that is not turned.
  const bool accumulates = product.addend.data == product.result.data ||
                           (product.addend.data != nullptr && product.depth > kPanelDepth);
  const core::Scratch<T> scratch(columns * padded_stride<T>(rows));
  const Matrix<T> turned{scratch.data(), rows <= kPanelWidth<T> ? rows : padded_stride<T>(rows)};
  for (int64_t row = 0; row < product.rows; row += rows) {
    for (int64_t column = 0; column < product.columns; column += columns) {
      const Gemm<T> block = product.block(row, column, std::min(rows, product.rows - row),
                                          std::min(columns, product.columns - column));
      if (accumulates) pack<T>(turned, block.addend.transposed(), block.columns, block.rows);
      multiply_outer<T>({block.columns, block.rows, block.depth, block.right.transposed(),
                         block.left.transposed(), turned, accumulates ? turned : Matrix<T>{}});
      pack<T>(block.result, turned.transposed(), block.rows, block.columns);
      if (!accumulates && block.addend.data != nullptr)
        add_rows(block.result, block.addend, block.rows, block.columns);
    }
  }
}

template <class T>
int64_t lanes_in_panel() {
  return kPanelWidth<T>;
}

template <class T>
void pack_into_panels(T* panels, Matrix<const T> right, int64_t depth, int64_t columns) {
  for (int64_t column = 0; column < columns; column += kPanelWidth<T>, panels += depth * kPanelWidth<T>) {
    const int64_t count = std::min(kPanelWidth<T>, columns - column);
    if (count < kPanelWidth<T>) std::fill_n(panels, depth * kPanelWidth<T>, T{0});
    pack<T>({panels, kPanelWidth<T>}, right.from(0, column), depth, count);
  }
}

// Adds in the order of `multiply_in_blocks`.
template <class T>
void multiply_packed(const Gemm<T>& product, Panels<T> panels) {
  const int64_t depth = even_piece(product.depth, kPanelDepth, 8);
  for (int64_t column = 0; column < product.columns; column += kPanelWidth<T>) {
    const Gemm<T> block =
        product.block(0, column, product.rows, std::min(kPanelWidth<T>, product.columns - column));
    for (int64_t k = 0; k < product.depth; k += depth) {
      Gemm<T> terms = block.terms(k, std::min(depth, product.depth - k));
      terms.right = {panels.from(k, column).data, kPanelWidth<T>};
      cover_with_outer_tiles<T, kTileRows, 2>(terms);
    }
  }
}

// A lone inner product has no neighbours to hide the latency of its sum, so it keeps several sums itself.
template <class T>
void multiply_vectors(const Gemm<T>& product) {
  using V = Vec<T>;
  constexpr int64_t kStep = 4 * V::kLanes;
  const T* const left = product.left.data;
  const T* const right = product.right.data;
  V sums[4] = {V::splat(0), V::splat(0), V::splat(0), V::splat(0)};
  int64_t k = 0;
  for (; k + kStep <= product.depth; k += kStep) {
    for (int64_t i = 0; i < 4; ++i)
      sums[i] = multiply_add(V::load(left + k + i * V::kLanes), V::load(right + k + i * V::kLanes), sums[i]);
  }
  T total = sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; k < product.depth; ++k) total += left[k] * right[k];
  store_totals(product, 0, 0, &total, 1);
}

// `product` has no more rows than columns.
template <class T>
void multiply_inner(const Gemm<T>& product) {
  const int64_t columns =
      product.rows <= kFewRows ? product.columns : round_up(rows_in_cache<T>(kInnerDepth), kInnerTileColumns);
  for (int64_t k = 0, depth = 0; k < product.depth; k += depth) {
    depth = product.depth - k < 2 * kInnerDepth ? product.depth - k : kInnerDepth;
    for (int64_t column = 0; column < product.columns; column += columns) {
      const Gemm<T> block =
          product.terms(k, depth).block(0, column, product.rows, std::min(columns, product.columns - column));
      int64_t row = 0;
      for (; row + kFewRows <= block.rows; row += kFewRows) inner_tiles<T, kFewRows>(block, row);
      if (block.rows - row == 2) inner_tiles<T, 2>(block, row);
      if (block.rows - row == 1)
        product.columns == 1 ? multiply_vectors(block) : inner_tiles<T, 1>(block, row);
    }
  }
}

// The costs below count vector multiply-adds, and weigh other work by what it takes in their place.
constexpr double kTransposeCost = 0.75;  // One element, moved in vectors.
constexpr double kGatherCost = 2.5;      // One element, moved alone.
constexpr double kLaneSumCost = 8;       // One element of the result, summed across a vector.
constexpr double kInnerPenalty = 1.15;   // An inner tile loads more than an outer one.

template <class T>
double packing_cost(int64_t rows, int64_t columns) {
  return static_cast<double>(rows * columns) *
         (columns >= Vec<T>::kLanes && rows >= kBlockLanes<T> ? kTransposeCost : kGatherCost);
}

template <class T>
double outer_cost(int64_t rows, int64_t columns, int64_t depth, int64_t right_column_stride) {
  const double steps =
      static_cast<double>(rows * depth) * static_cast<double>(core::ceil_div(columns, Vec<T>::kLanes));
  return steps +
         (right_column_stride == 1 && columns >= Vec<T>::kLanes ? 0 : packing_cost<T>(depth, columns));
}

template <class T>
double inner_cost(const Gemm<T>& product) {
  if (product.left.column_stride != 1 || product.right.row_stride != 1 || product.depth < Vec<T>::kLanes)
    return std::numeric_limits<double>::infinity();
  const auto steps = static_cast<double>(core::ceil_div(product.depth, Vec<T>::kLanes));
  return static_cast<double>(product.rows * product.columns) * (kInnerPenalty * steps + kLaneSumCost);
}

template <class T>
void multiply(const Gemm<T>& product, Panels<T> panels) {
  const auto& [rows, columns, depth, left, right, result, addend] = product;
  const double outer = outer_cost<T>(rows, columns, depth, right.column_stride);
  const double turned = outer_cost<T>(columns, rows, depth, left.row_stride) + packing_cost<T>(rows, columns);
  if (inner_cost(product) < std::min(outer, turned))
    return multiply_inner(rows <= columns ? product : transposed(product));
  if (panels.data != nullptr && rows > kFewRows) return multiply_packed(product, panels);
  if (turned < outer) return multiply_transposed(product);
  multiply_outer(product);
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

template <class T>
void vector_gemm(const Gemm<T>& product, Panels<T> panels) {
  EAGRE_SIMD_BEST(multiply<T>)(product, panels);
}

template <class T>
int64_t panel_width() {
  return EAGRE_SIMD_BEST(lanes_in_panel<T>)();
}

template <class T>
void pack_panels(T* panels, Matrix<const T> right, int64_t depth, int64_t columns) {
  EAGRE_SIMD_BEST(pack_into_panels<T>)(panels, right, depth, columns);
}

template void vector_gemm(const Gemm<float>&, Panels<float>);
template void vector_gemm(const Gemm<double>&, Panels<double>);
template int64_t panel_width<float>();
template int64_t panel_width<double>();
template void pack_panels(float*, Matrix<const float>, int64_t, int64_t);
template void pack_panels(double*, Matrix<const double>, int64_t, int64_t);

}  // namespace eagre::kernels
#endif
