#include "kernels/convolution/panel_product.hpp"

#include <algorithm>

#define EAGRE_SIMD_SOURCE "kernels/convolution/panel_product.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"
// The tile needs `Vec`.
#include "kernels/product/register_tile.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

template <class T>
void copy_to_panel(T* panel, const T* source, int64_t step, int64_t rows, int64_t columns) {
  using V = Vec<T>;
  for (int64_t row = 0; row < rows; ++row, panel += kPanelWidth<T>, source += step) {
    for (int64_t i = 0; i < kPanelWidth<T>; i += V::kLanes) {
      const int64_t left = std::max<int64_t>(columns - i, 0);
      (left >= V::kLanes ? V::load(source + i) : V::load(source + i, left)).store(panel + i);
    }
  }
}

template <class T>
void add_up_rows(T* result, const int64_t* offsets, const T* panel, int64_t rows, T bias) {
  for (int64_t row = 0; row < rows; ++row, panel += kPanelWidth<T>)
    result[offsets[row]] = sum_of_lanes(Vec<T>::load(panel) + Vec<T>::load(panel + Vec<T>::kLanes)) + bias;
}

// For a tile that the result does not fill.
template <class T>
HWY_NOINLINE void store_part(const PanelProduct<T>& product, const T* tile, int64_t first, int64_t rows) {
  for (int64_t row = 0; row < rows; ++row, tile += kPanelWidth<T>) {
    T* result = product.result + product.result_offsets[first + row];
    const T* addend = product.accumulates ? result : product.bias;
    for_each_vector<T>(0, product.columns, [=](auto lanes) EAGRE_SIMD_LAMBDA {
      const Vec<T> sum = Vec<T>::load(tile + lanes.start);
      lanes.store(result, addend == nullptr ? sum : sum + lanes.load(addend));
    });
  }
}

// The left factor of a `RegisterTile`, through the tables of offsets.
template <class T, int Rows, bool IsDepthwise>
struct PatchRows {
  HWY_INLINE Vec<T> factor(int row, int vector) const {
    const T* element = rows[row] + *offset;
    return IsDepthwise ? Vec<T>::load(element + vector * Vec<T>::kLanes) : Vec<T>::splat(*element);
  }
  HWY_INLINE void advance() { ++offset; }

  const T* rows[Rows];
  const int64_t* offset;
};

template <int Rows, int Vectors, bool IsDepthwise, class T>
HWY_INLINE void multiply_tile(const PanelProduct<T>& product, int64_t first, int64_t rows) {
  PatchRows<T, Rows, IsDepthwise> left{.offset = product.depth_offsets};
  EAGRE_UNROLLED for (int row = 0; row < Rows; ++row) left.rows[row] =
      product.left + product.row_offsets[first + std::min<int64_t>(row, rows - 1)];
  RegisterTile<T, Rows, Vectors> tile;
  tile.multiply(left, product.panel, kPanelWidth<T>, product.depth);
  if (rows < Rows || product.columns < tile.kWidth) {
    T spilled[Rows * kPanelWidth<T>];
    tile.store(EvenRows<T>{spilled, kPanelWidth<T>});
    return store_part(product, spilled, first, rows);
  }
  const auto result = [start = product.result, offsets = product.result_offsets + first](int row)
                          EAGRE_SIMD_LAMBDA { return start + offsets[row]; };
  if (product.accumulates) {
    tile.add(result);
  } else if (product.bias != nullptr) {
    tile.add(EvenRows<const T>{product.bias, 0});
  }
  tile.store(result);
}

template <int Vectors, bool IsDepthwise, class T>
void multiply_tiles(const PanelProduct<T>& product) {
  int64_t row = 0;
  for (; row + kTileRows <= product.rows; row += kTileRows)
    multiply_tile<kTileRows, Vectors, IsDepthwise>(product, row, kTileRows);
  for (; row + 2 < product.rows; row += 4)
    multiply_tile<4, Vectors, IsDepthwise>(product, row, std::min<int64_t>(4, product.rows - row));
  if (row < product.rows) multiply_tile<2, Vectors, IsDepthwise>(product, row, product.rows - row);
}

template <class T>
void multiply_rows(const PanelProduct<T>& product) {
  if (product.is_depthwise) return multiply_tiles<2, true>(product);
  if (product.columns > Vec<T>::kLanes) return multiply_tiles<2, false>(product);
  multiply_tiles<1, false>(product);
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

template <class T>
void pack_panel(T* panel, const T* source, int64_t step, int64_t rows, int64_t columns) {
  EAGRE_SIMD_BEST(copy_to_panel<T>)(panel, source, step, rows, columns);
}

template <class T>
void sum_panel_rows(T* result, const int64_t* offsets, const T* panel, int64_t rows, T bias) {
  EAGRE_SIMD_BEST(add_up_rows<T>)(result, offsets, panel, rows, bias);
}

template <class T>
void multiply_panel(const PanelProduct<T>& product) {
  EAGRE_SIMD_BEST(multiply_rows<T>)(product);
}

template void pack_panel(float*, const float*, int64_t, int64_t, int64_t);
template void pack_panel(double*, const double*, int64_t, int64_t, int64_t);
template void sum_panel_rows(float*, const int64_t*, const float*, int64_t, float);
template void sum_panel_rows(double*, const int64_t*, const double*, int64_t, double);
template void multiply_panel(const PanelProduct<float>&);
template void multiply_panel(const PanelProduct<double>&);

}  // namespace eagre::kernels
#endif
