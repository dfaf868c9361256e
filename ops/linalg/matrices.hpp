// The checks and shapes that ops on batches of matrices share.
#pragma once

#include <algorithm>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "ops/apply.hpp"

namespace eagre::ops {

inline int64_t rows_of(const Tensor& a) { return a.sizes()[a.dim() - 2]; }
inline int64_t columns_of(const Tensor& a) { return a.sizes().back(); }
inline IntArrayRef batch_of(const Tensor& a) { return {a.sizes().data(), a.sizes().size() - 2}; }
inline Tensor transposed(const Tensor& a) { return transpose(a, -2, -1); }

inline int64_t smaller_side(const Tensor& a) { return std::min(rows_of(a), columns_of(a)); }
inline Tensor as_matrices(const Tensor& numbers) { return unsqueeze(unsqueeze(numbers, -1), -1); }
inline Tensor mirrored_lower(const Tensor& a) { return tril(a) + transposed(tril(a, -1)); }
inline Tensor identities_like(const Tensor& a) { return expand(eye(rows_of(a), a.dtype()), a.sizes()); }

/// `values[j] - values[i]` at `(i, j)`, and ones on the diagonal.
inline Tensor gaps(const Tensor& values) {
  return unsqueeze(values, -2) - unsqueeze(values, -1) + eye(columns_of(values), values.dtype());
}

inline core::Shape batched(IntArrayRef batch, IntArrayRef item) {
  core::Shape sizes(batch);
  sizes.append(item);
  return sizes;
}

/// A placeholder with the batch dimensions and the dtype of `a`.
inline Tensor one_for_each(const Tensor& a, IntArrayRef item) {
  return core::placeholder(batched(batch_of(a), item), a.dtype());
}

/// Which numbers an op takes: float32 and float64, or their complex forms too.
enum class Field : uint8_t { Real, Complex };

inline void require_matrices(std::string_view op, const Tensor& a, Field field = Field::Real) {
  if (a.dim() < 2) fail(op, "expected a matrix or a batch of them, got shape ", a.sizes());
  if (a.dtype() < kFloat32 || (a.is_complex() && field == Field::Real)) core::fail_dtype(op, a.dtype());
}

inline void require_square(std::string_view op, const Tensor& a, Field field = Field::Real) {
  require_matrices(op, a, field);
  if (rows_of(a) != columns_of(a))
    fail(op, "expected a square matrix or a batch of them, got shape ", a.sizes());
}

/// Whether the right-hand side `b` of a system with the matrices `a` holds vectors.
inline bool holds_vectors(const Tensor& b, const Tensor& a) {
  return b.dim() == 1 || b.sizes() == a.sizes().slice(0, a.dim() - 1);
}

}  // namespace eagre::ops
