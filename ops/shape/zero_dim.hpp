// Ops that work along a dimension take a 0-d tensor as a vector of one element, as in PyTorch.
#pragma once

#include "eagre/ops/view.hpp"

namespace eagre::ops {

inline Tensor at_least_1d(const Tensor& x) { return x.dim() == 0 ? unsqueeze(x, 0) : x; }

/// Undoes `at_least_1d(original)` for a result that was computed from it.
inline Tensor with_rank_of(const Tensor& original, Tensor result) {
  return original.dim() == 0 ? reshape(result, {}) : std::move(result);
}

}  // namespace eagre::ops
