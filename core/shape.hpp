// Arithmetic on sizes, strides and dimension numbers.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/small_vector.hpp"
#include "eagre/tensor/array_ref.hpp"

namespace eagre::core {

/// Sizes, strides, or an order of dimensions.
using Shape = SmallVector<int64_t, 5>;

/// A set of dimensions: bit `d` stands for dimension `d`.
using DimSet = uint32_t;
inline constexpr size_t kMaxRank = 32;

constexpr DimSet dim_bit(int64_t dim) { return DimSet{1} << static_cast<unsigned>(dim); }
constexpr bool contains(DimSet dims, int64_t dim) { return (dims & dim_bit(dim)) != 0; }
/// Dimensions `0` to `count - 1`.
constexpr DimSet first_dims(int64_t count) {
  return static_cast<DimSet>((uint64_t{1} << static_cast<unsigned>(count)) - 1);
}

/// Checks `dim` and counts it from the front. A 0-d tensor accepts 0 and -1, as in PyTorch.
int64_t wrap_dim(std::string_view op, int64_t dim, int64_t rank);
/// The dimensions named, or all of them if none is. Repeats are refused.
DimSet dim_set(std::string_view op, IntArrayRef dims, int64_t rank);

/// The product of `sizes`, which are known to be valid.
inline int64_t product(IntArrayRef sizes) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  return count;
}

/// The product of `sizes`. Refuses a negative size, too many dimensions, and a count too large to address.
int64_t checked_product(std::string_view op, IntArrayRef sizes);

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// The shape that `a` and `b` broadcast to.
Shape broadcast_shapes(std::string_view op, IntArrayRef a, IntArrayRef b);
/// Whether `sizes` broadcasts to exactly `target`.
bool broadcasts_to(IntArrayRef sizes, IntArrayRef target);
/// The dimensions of `target` along which a tensor of `sizes` is repeated, the added leading ones included.
DimSet broadcast_dims(IntArrayRef sizes, IntArrayRef target);

Shape contiguous_strides(IntArrayRef sizes);
/// Dense strides that put the dimensions in memory in `order`, outermost first.
Shape strides_in_order(IntArrayRef sizes, IntArrayRef order);
/// The dimensions from the largest stride to the smallest. Those of size 1 or stride 0 keep their places.
Shape memory_order(IntArrayRef sizes, IntArrayRef strides);
/// Batch, then the spatial dimensions, then channels.
Shape channels_last_order(int64_t rank);

bool is_contiguous(IntArrayRef sizes, IntArrayRef strides);
/// Whether both strides put each element in the same place.
bool have_same_places(IntArrayRef sizes, IntArrayRef strides, IntArrayRef others);
/// Whether the elements fill a block of memory exactly once, in some order of the dimensions.
bool is_dense(IntArrayRef sizes, IntArrayRef strides);
/// The number of elements from the first to the last, gaps included.
int64_t span_of(IntArrayRef sizes, IntArrayRef strides);
/// As `span_of`, for a geometry that the user gave. Refuses negative strides and a span too large to address.
int64_t checked_span(std::string_view op, IntArrayRef sizes, IntArrayRef strides);

}  // namespace eagre::core
