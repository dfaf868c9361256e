// The checks and shapes that ops on batches of matrices share.
#pragma once

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"

namespace eagre::ops {

inline int64_t rows_of(const Tensor& a) { return a.sizes()[a.dim() - 2]; }
inline int64_t columns_of(const Tensor& a) { return a.sizes().back(); }
inline IntArrayRef batch_of(const Tensor& a) { return {a.sizes().data(), a.sizes().size() - 2}; }
inline Tensor transposed(const Tensor& a) { return transpose(a, -2, -1); }

inline core::Shape batched(IntArrayRef batch, IntArrayRef item) {
  core::Shape sizes(batch);
  sizes.append(item);
  return sizes;
}

/// A placeholder with the batch dimensions and the dtype of `a`.
inline Tensor one_for_each(const Tensor& a, IntArrayRef item) {
  return core::placeholder(batched(batch_of(a), item), a.dtype());
}

inline void require_matrices(std::string_view op, const Tensor& a) {
  if (a.dim() < 2) fail(op, "expected a matrix or a batch of them, got shape ", a.sizes());
  if (a.dtype() != kFloat32 && a.dtype() != kFloat64) core::fail_dtype(op, a.dtype());
}

inline void require_square(std::string_view op, const Tensor& a) {
  require_matrices(op, a);
  if (rows_of(a) != columns_of(a))
    fail(op, "expected a square matrix or a batch of them, got shape ", a.sizes());
}

}  // namespace eagre::ops
