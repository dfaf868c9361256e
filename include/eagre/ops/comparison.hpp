// Comparisons, logic, and choosing between values.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Elementwise comparisons, as bool tensors. Integers compare exactly with a number of any size.
Tensor eq(const Tensor& self, const Tensor& other);
Tensor eq(const Tensor& self, Scalar other);
Tensor ne(const Tensor& self, const Tensor& other);
Tensor ne(const Tensor& self, Scalar other);
Tensor lt(const Tensor& self, const Tensor& other);
Tensor lt(const Tensor& self, Scalar other);
Tensor le(const Tensor& self, const Tensor& other);
Tensor le(const Tensor& self, Scalar other);
Tensor gt(const Tensor& self, const Tensor& other);
Tensor gt(const Tensor& self, Scalar other);
Tensor ge(const Tensor& self, const Tensor& other);
Tensor ge(const Tensor& self, Scalar other);

/// Which elements are of each class.
Tensor isnan(const Tensor& self);
Tensor isinf(const Tensor& self);
Tensor isfinite(const Tensor& self);

/// Where `|self - other| <= atol + rtol * |other|`, and whether that holds everywhere.
Tensor isclose(const Tensor& self, const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
               bool equal_nan = false);
bool allclose(const Tensor& self, const Tensor& other, double rtol = 1e-5, double atol = 1e-8,
              bool equal_nan = false);
/// Whether both have the same shape and the same values.
bool equal(const Tensor& self, const Tensor& other);

/// Logic on tensors of any dtype, in which all but zero is true.
Tensor logical_and(const Tensor& self, const Tensor& other);
Tensor logical_or(const Tensor& self, const Tensor& other);
Tensor logical_xor(const Tensor& self, const Tensor& other);
Tensor logical_not(const Tensor& self);

/// The larger or smaller of each pair. NaN wins, and ties share the gradient.
Tensor maximum(const Tensor& self, const Tensor& other);
Tensor minimum(const Tensor& self, const Tensor& other);
inline Tensor max(const Tensor& self, const Tensor& other) { return maximum(self, other); }
inline Tensor min(const Tensor& self, const Tensor& other) { return minimum(self, other); }

/// Limits values to `[min, max]`. Either bound may be left out.
Tensor clamp(const Tensor& self, std::optional<Scalar> min, std::optional<Scalar> max = {});
Tensor clamp(const Tensor& self, const Tensor& min, const Tensor& max = {});
inline Tensor clamp_min(const Tensor& self, Scalar min) { return clamp(self, min, std::nullopt); }
inline Tensor clamp_min(const Tensor& self, const Tensor& min) { return clamp(self, min, Tensor()); }
inline Tensor clamp_max(const Tensor& self, Scalar max) { return clamp(self, std::nullopt, max); }
inline Tensor clamp_max(const Tensor& self, const Tensor& max) { return clamp(self, Tensor(), max); }
inline Tensor clip(const Tensor& self, std::optional<Scalar> min, std::optional<Scalar> max = {}) {
  return clamp(self, min, max);
}
inline Tensor clip(const Tensor& self, const Tensor& min, const Tensor& max = {}) {
  return clamp(self, min, max);
}

/// `self` where `condition` holds and `other` elsewhere.
Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other);
Tensor where(const Tensor& condition, const Tensor& self, Scalar other);
Tensor where(const Tensor& condition, Scalar self, const Tensor& other);
Tensor where(const Tensor& condition, Scalar self, Scalar other);

/// `value`, a number or a 0-d tensor, where `mask` holds and `self` elsewhere.
Tensor masked_fill(const Tensor& self, const Tensor& mask, const Tensor& value);
Tensor masked_fill(const Tensor& self, const Tensor& mask, Scalar value);

}  // namespace eagre
