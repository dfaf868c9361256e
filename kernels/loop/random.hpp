// Fills a row-major tensor with random numbers. Element `i` depends only on the draw and on `i`.
#pragma once

#include <cstdint>

#include "eagre/runtime.hpp"
#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// Numbers are made this many at a time, whatever the width of a vector.
inline constexpr int64_t kRandomGroup = 64;

/// float32 or float64 in `[low, high)`.
void fill_uniform(const Tensor& output, RandomState draw, Scalar low, Scalar high);
/// float32 or float64.
void fill_normal(const Tensor& output, RandomState draw, Scalar mean, Scalar deviation);
/// float32 or float64, positive and finite. The second parameter is not used.
void fill_exponential(const Tensor& output, RandomState draw, Scalar rate, Scalar unused);
/// float32 or float64: `value` with the given probability, and otherwise zero.
void fill_bernoulli(const Tensor& output, RandomState draw, Scalar probability, Scalar value);
/// int64 in `[low, high)`.
void fill_integers(const Tensor& output, RandomState draw, Scalar low, Scalar high);
/// int64: each number of `[low, high)` once. That range has the size of `output`.
void fill_permutation(const Tensor& output, RandomState draw, Scalar low, Scalar high);

/// The number in `[0, 1)` that two words of a random block stand for.
constexpr double unit_double(const uint32_t* words) {
  return static_cast<double>((uint64_t{words[1]} << 32U | words[0]) >> 11U) * 0x1p-53;
}

}  // namespace eagre::kernels
