#include "kernels/convolution/panel_product.hpp"

#include <algorithm>

#define EAGRE_SIMD_SOURCE "kernels/convolution/panel_product.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_walk.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

template <class T>
constexpr int64_t kPanelWidth = 2 * Vec<T>::kLanes;

template <class T>
int64_t lanes_in_panel() {
  return kPanelWidth<T>;
}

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

// Twelve sums, two vectors of the panel and one broadcast fill the sixteen registers of AVX2.
template <int Rows, int Vectors, bool IsDepthwise, class T>
HWY_INLINE void multiply_tile(const PanelProduct<T>& product, int64_t first, int64_t rows) {
  using V = Vec<T>;
  const T* left[Rows];
  V sums[Rows][Vectors];
  for (int row = 0; row < Rows; ++row) {
    left[row] = product.left + product.row_offsets[first + std::min<int64_t>(row, rows - 1)];
    for (V& sum : sums[row]) sum = V::splat(0);
  }
  const T* panel = product.panel;
#pragma GCC unroll 2
  for (int64_t k = 0; k < product.depth; ++k, panel += kPanelWidth<T>) {
    const int64_t offset = product.depth_offsets[k];
    V right[Vectors];
    for (int i = 0; i < Vectors; ++i) right[i] = V::load(panel + i * V::kLanes);
    for (int row = 0; row < Rows; ++row) {
      const T* element = left[row] + offset;
      for (int i = 0; i < Vectors; ++i) {
        const V factor = IsDepthwise ? V::load(element + i * V::kLanes) : V::splat(*element);
        sums[row][i] = multiply_add(factor, right[i], sums[row][i]);
      }
    }
  }
  const auto each_sum = [&](const auto& use) EAGRE_SIMD_LAMBDA {
#pragma GCC unroll 12
    for (int i = 0; i < Rows * Vectors; ++i)
      use(sums[i / Vectors][i % Vectors], i / Vectors, i % Vectors * V::kLanes);
  };
  if (rows < Rows || product.columns < Vectors * V::kLanes) {
    T tile[Rows * kPanelWidth<T>];
    each_sum([&](V sum, int row, int64_t at)
                 EAGRE_SIMD_LAMBDA { sum.store(tile + row * kPanelWidth<T> + at); });
    return store_part(product, tile, first, rows);
  }
  T* result[Rows];
  for (int row = 0; row < Rows; ++row) result[row] = product.result + product.result_offsets[first + row];
  if (product.accumulates) {
    each_sum([&](V& sum, int row, int64_t at) EAGRE_SIMD_LAMBDA { sum = sum + V::load(result[row] + at); });
  } else if (product.bias != nullptr) {
    each_sum([&](V& sum, int /*row*/, int64_t at)
                 EAGRE_SIMD_LAMBDA { sum = sum + V::load(product.bias + at); });
  }
  each_sum([&](V sum, int row, int64_t at) EAGRE_SIMD_LAMBDA { sum.store(result[row] + at); });
}

template <int Vectors, bool IsDepthwise, class T>
void multiply_tiles(const PanelProduct<T>& product) {
  int64_t row = 0;
  for (; row + kPanelTileRows <= product.rows; row += kPanelTileRows)
    multiply_tile<kPanelTileRows, Vectors, IsDepthwise>(product, row, kPanelTileRows);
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
int64_t panel_width() {
  return EAGRE_SIMD_BEST(lanes_in_panel<T>)();
}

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

template int64_t panel_width<float>();
template int64_t panel_width<double>();
template void pack_panel(float*, const float*, int64_t, int64_t, int64_t);
template void pack_panel(double*, const double*, int64_t, int64_t, int64_t);
template void sum_panel_rows(float*, const int64_t*, const float*, int64_t, float);
template void sum_panel_rows(double*, const int64_t*, const double*, int64_t, double);
template void multiply_panel(const PanelProduct<float>&);
template void multiply_panel(const PanelProduct<double>&);

}  // namespace eagre::kernels
#endif
