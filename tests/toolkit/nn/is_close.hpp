#pragma once

#include "eagre/ops/comparison.hpp"

/// Whether two float32 results have the same shape, and differ only by rounding.
inline bool is_close(const eagre::Tensor& a, const eagre::Tensor& b) {
  return a.sizes() == b.sizes() && allclose(a, b, 1e-4, 1e-5);
}
