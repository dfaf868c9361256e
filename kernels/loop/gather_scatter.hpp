// Moving elements between a tensor and the places in it that indices name.
#pragma once

#include "core/shape.hpp"
#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// How a written value meets the one that is there.
enum class Combine : uint8_t { Replace, Add, Multiply, Max, Min };

/// One place in a tensor for each position `p` of `sizes`: the element at offset
/// `p · strides + scale * index[p · index_strides]`. Every place lies within the tensor.
struct Places {
  core::Shape sizes;
  core::Shape strides;
  Tensor index;  ///< int64.
  core::Shape index_strides;
  int64_t scale = 1;
  /// Writes leave out the slices that this index names.
  int64_t skipped = -1;
};

/// Fills `values`, which has the sizes of `places`.
void gather(const Tensor& values, const Tensor& whole, const Places& places);

/// Combines `values`, broadcast, into `whole`. The values for one place arrive in the same order,
/// whatever the thread count.
void scatter(const Tensor& whole, const Tensor& values, const Places& places, Combine combine);

/// The same for whole rows of `row_size` elements of row-major tensors, with next to no set-up.
void gather_rows(const Tensor& values, const Tensor& whole, IntArrayRef rows, int64_t row_size);
void add_rows(const Tensor& whole, const Tensor& values, IntArrayRef rows, int64_t row_size, int64_t skipped);

}  // namespace eagre::kernels
