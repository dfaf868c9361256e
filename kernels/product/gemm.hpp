// Products of strided matrices. The kernel and the order of additions follow from the sizes, the strides and
// the thread count alone.
#pragma once

#include <cstdint>

#include "core/function_ref.hpp"
#include "core/half.hpp"

namespace eagre::core {
class Storage;
}

namespace eagre::kernels {

/// Where the elements of a matrix lie. Strides count elements, and may be zero.
template <class T>
struct Matrix {
  T* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  T& operator()(int64_t row, int64_t column) const { return data[row * row_stride + column * column_stride]; }
  /// The part whose first element is at this position.
  Matrix from(int64_t row, int64_t column) const {
    return {&(*this)(row, column), row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
  operator Matrix<const T>() const { return {data, row_stride, column_stride}; }
};

/// `result = addend + left @ right`, with `left` of [rows, depth] and `right` of [depth, columns].
/// Any size may be zero. The factors may be halves, whose terms are added in float32, and `Result` then
/// float.
template <class T, class Result = T>
struct Gemm {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  Matrix<const T> left;
  Matrix<const T> right;
  /// Has a column stride of one, and overlaps neither factor.
  Matrix<Result> result;
  /// Optional, with a column stride of one: `{bias}` for one row that is added to all, or `result` itself to
  /// accumulate. A half result takes only the first.
  Matrix<const Result> addend;

  /// The product for a block of the result.
  Gemm block(int64_t row, int64_t column, int64_t row_count, int64_t column_count) const {
    return {row_count,
            column_count,
            depth,
            left.from(row, 0),
            right.from(0, column),
            result.from(row, column),
            addend.data == nullptr ? addend : addend.from(row, column)};
  }

  /// The terms of the sum from `start` on. Unless it is the first, this part adds to the result.
  Gemm terms(int64_t start, int64_t count) const {
    return {rows,
            columns,
            count,
            left.from(0, start),
            right.from(start, 0),
            result,
            start == 0 ? addend : result};
  }
};

// `T` is float, double, a half, or one of the unsigned types of 8, 32 and 64 bits, in which integers wrap
// around.

/// Computes one product, with the kernel that suits it and on as many threads as it repays. If `right` is a
/// `weight` that may come again, naming its storage lets it be packed once.
template <class T, class Result = T>
void gemm(const Gemm<T, Result>& product, core::Storage* weight = nullptr);

/// As `gemm`, with Eagre's own tiles, which need no set-up for a new shape.
template <class T, class Result = T>
void tiled_gemm(const Gemm<T, Result>& product, core::Storage* weight = nullptr);

/// As `gemm`, with oneDNN for a round number of the batch's rows, and the tiles for the rest. For strides
/// that `suits_onednn`, and no size below four. Returns false, having done nothing, as `onednn_gemm` does.
template <class T, class Result>
bool gemm_mostly_with_onednn(const Gemm<T, Result>& product);

/// Computes one product on the calling thread, for callers that divide the work themselves.
template <class T>
void serial_gemm(const Gemm<T>& product);

/// Computes `product_at(i)` for each `i` below `count`. The products have equal sizes and separate results.
template <class T>
void batched_gemm(int64_t count, core::FunctionRef<Gemm<T>(int64_t)> product_at);

}  // namespace eagre::kernels
