// The matrix product at the heart of the direct and Winograd convolutions.
#pragma once

#include <cstdint>

#include "eagre/tensor/dtype.hpp"
#include "kernels/product/gemm_vector.hpp"

namespace eagre::kernels {

/// `result = left @ panel`, where element (r, k) of `left` lies at `row_offsets[r] + depth_offsets[k]`.
/// With pixels in one table and taps in the other, that reads an image as the matrix of its patches.
template <class T>
struct PanelProduct {
  int64_t rows = 0;
  int64_t depth = 0;
  /// At most `panel_width<T>()`.
  int64_t columns = 0;
  const T* left = nullptr;
  const int64_t* row_offsets = nullptr;
  const int64_t* depth_offsets = nullptr;
  /// Row-major [depth, panel_width<T>()].
  const T* panel = nullptr;
  /// Row `r` starts at `result_offsets[r]`.
  T* result = nullptr;
  const int64_t* result_offsets = nullptr;
  /// Whether to add to what `result` holds. If not, the optional `bias` is added to each row.
  bool accumulates = false;
  const T* bias = nullptr;
  /// Column `c` reads the element of `left` that lies `c` further on. A whole panel width is read.
  bool is_depthwise = false;
};

/// A multiple of this many rows fills whole tiles, on any CPU.
inline constexpr int64_t kPanelTileRows = 12;

inline int64_t panel_width(Dtype dtype) {
  return dtype == kFloat32 ? panel_width<float>() : panel_width<double>();
}

/// Makes a panel of `columns` elements of `rows` rows that lie `step` apart.
template <class T>
void pack_panel(T* panel, const T* source, int64_t step, int64_t rows, int64_t columns);

/// Writes the sum of each row of a panel, plus `bias`, to `result` at `offsets`.
template <class T>
void sum_panel_rows(T* result, const int64_t* offsets, const T* panel, int64_t rows, T bias);

/// Runs on the calling thread.
template <class T>
void multiply_panel(const PanelProduct<T>& product);

}  // namespace eagre::kernels
