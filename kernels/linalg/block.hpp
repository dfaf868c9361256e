// Float64 matrices in memory, and the operations in which factorisations spend their time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>

#include "core/memory/allocator.hpp"
#include "core/shape.hpp"

namespace eagre::kernels {

/// A matrix or part of one. It owns nothing. Unless it says otherwise, a function needs one of its strides to
/// be 1.
struct Block {
  double& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  Block rows_from(int64_t first, int64_t count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride};
  }
  Block columns_from(int64_t first, int64_t count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }
  Block part(int64_t row, int64_t column, int64_t row_count, int64_t column_count) const {
    return rows_from(row, row_count).columns_from(column, column_count);
  }
  Block transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  double* data;
  int64_t rows, columns;
  int64_t row_stride, column_stride;
};

/// A row-major block with uninitialised memory of its own.
class Workspace : public Block {
 public:
  Workspace(int64_t row_count, int64_t column_count)
      : Block{nullptr, row_count, column_count, padded(column_count), 1},
        memory_(row_count * row_stride + 1) {
    data = memory_.data();
  }

 private:
  // Rows that are a power of two apart would compete for a few sets of the cache.
  static int64_t padded(int64_t length) { return length % 64 == 0 ? length + 8 : length; }

  core::Scratch<double> memory_;
};

/// A workspace of zeros. More of them lie around it, so that a loop may run on to these multiples.
class Zeros : public Workspace {
 public:
  static constexpr int64_t kRowMultiple = 4;
  /// A cache line, and the widest vector.
  static constexpr int64_t kColumnMultiple = 8;

  Zeros(int64_t row_count, int64_t column_count)
      : Workspace(core::ceil_div(row_count, kRowMultiple) * kRowMultiple,
                  core::ceil_div(column_count, kColumnMultiple) * kColumnMultiple) {
    std::fill_n(data, rows * row_stride, 0);
    rows = row_count;
    columns = column_count;
  }
};

/// Divides the row-major `a` by the power of two that brings its largest element near one, and returns that
/// power. If an element is not finite, it does neither.
std::optional<double> normalise(const Block& a);

/// `a *= factor`, for a row-major block.
void rescale(const Block& a, double factor);

/// `result += scale * a @ b`. The factors have any strides.
void add_product(const Block& result, double scale, const Block& a, const Block& b);

struct Triangle {
  bool is_upper;
  bool has_unit_diagonal = false;
};

/// Replaces the row-major `sides` with the solution of `a @ x = sides`, reading one triangle of `a`.
void divide_by_triangle(const Block& sides, const Block& a, Triangle triangle);

/// `to[i] -= factor * from[i]`.
inline void subtract_multiple(double* __restrict to, double factor, const double* __restrict from,
                              int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] -= factor * from[i];
}

inline double dot(const double* a, const double* b, int64_t count) {
  return std::transform_reduce(a, a + count, b, 0.0);
}

/// Recursions end in plain loops at this many rows or columns: a cache line, and too few for a product to
/// repay.
inline constexpr int64_t kPlainSize = 8;

/// Where a recursion cuts `size`, which is more than `kPlainSize`.
constexpr int64_t half_of(int64_t size) { return (size / 2 + kPlainSize - 1) / kPlainSize * kPlainSize; }

/// Orders the `count` rows of a triangle so that any range of tasks holds a fair share of it.
constexpr int64_t from_both_ends(int64_t task, int64_t count) {
  return task % 2 == 0 ? task / 2 : count - 1 - task / 2;
}

}  // namespace eagre::kernels
