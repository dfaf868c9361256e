// Moving elements between strided tensors of one dtype.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// Writes `source`, broadcast, to `destination`. They do not overlap.
void copy(const Tensor& destination, const Tensor& source);

/// Adds `source` to `destination`, which is floating-point or complex and may overlap itself.
void add_into(const Tensor& destination, const Tensor& source);

/// Clears all the storage of a tensor that has just been allocated.
void clear(const Tensor& tensor);

/// Whether two positions may name the same element.
bool overlaps_itself(IntArrayRef sizes, IntArrayRef strides);

/// Copies `count` elements that lie `stride` apart to adjacent ones.
template <class T>
void gather_run(T* __restrict destination, const T* __restrict source, int64_t stride, int64_t count) {
  // A short run does not repay the call to memcpy that the compiler makes of the plain loop.
  constexpr int64_t kShortRun = 8;
  if (stride == 1 && count > kShortRun) {
    for (int64_t i = 0; i < count; ++i) destination[i] = source[i];
  } else if (stride == -1) {
    for (int64_t i = 0; i < count; ++i) destination[i] = source[-i];
  } else if (stride == 0) {
    for (int64_t i = 0; i < count; ++i) destination[i] = *source;
  } else {
    for (int64_t i = 0; i < count; ++i) destination[i] = source[i * stride];
  }
}

}  // namespace eagre::kernels
