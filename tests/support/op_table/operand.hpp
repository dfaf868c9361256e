// The inputs of the op table: what they hold, how large they are, and how they lie in memory.
#pragma once

#include <cstdint>
#include <utility>

#include "eagre/tensor.hpp"
#include "support/op_table/plain/array.hpp"

namespace op_table {

using plain::Shape;

/// Sizes in an operand's shape that `Extents` fills in: a count of rows, a long dim and a short one.
inline constexpr int64_t kN = -1;
inline constexpr int64_t kM = -2;
inline constexpr int64_t kK = -3;

struct Extents {
  int64_t n, m, k;
};

/// Small enough for finite differences of every element.
inline constexpr Extents kSmall{3, 5, 2};
inline constexpr Extents kEmpty{0, 5, 2};
/// Whole vectors and a tail, at every vector width.
inline constexpr Extents kTails{7, 37, 17};
/// Several tiles, and enough work to be shared between threads.
inline constexpr Extents kLarge{131, 517, 35};

enum class Layout : uint8_t {
  RowMajor,
  ColumnMajor,
  Gapped,     ///< Every other element of a buffer whose gaps would spoil a result.
  Concealed,  ///< Column-major memory that shows row-major strides.
};

struct Operand {
  enum class Kind : uint8_t {
    Real,         ///< Distinct numbers spread over (low, high).
    Dominant,     ///< Matrices whose growing diagonals keep them well conditioned and their spectra apart.
    Index,        ///< int64 in [0, bound).
    Permutation,  ///< int64 in [0, bound), without repeats.
    Mask,
  };

  Kind kind;
  Shape shape;
  double low = 0;
  double high = 0;
  int64_t bound = 0;

  plain::Array draw(const Extents& extents, uint64_t seed) const;
  /// `values` as a tensor. `real_dtype` applies to the floating-point kinds.
  eagre::Tensor to_tensor(const plain::Array& values, eagre::Dtype real_dtype, Layout layout) const;
};

Operand between(double low, double high, Shape shape = {kN, kM});
Operand real(Shape shape = {kN, kM});
Operand positive(Shape shape = {kN, kM});
Operand probability(Shape shape = {kN, kM});
Operand dominant(Shape shape);
Operand below(int64_t bound, Shape shape = {kN, kM});
Operand distinct_below(int64_t bound, Shape shape);
Operand mask(Shape shape = {kN, kM});

}  // namespace op_table
