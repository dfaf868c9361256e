// Measures of size and of spread: vector norms and variances.
#include <cmath>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/reduce.hpp"
#include "ops/reduction/total.hpp"

namespace eagre {
namespace ops {
namespace {

void require_floats(std::string_view op, const Tensor& x) {
  if (x.dtype() != kFloat32 && x.dtype() != kFloat64) core::fail_dtype(op, x.dtype());
}

// The variance or, as `RootOfSquares`, the standard deviation.
Tensor variance_or_deviation(std::string_view op, Total kind, const Tensor& x, IntArrayRef dim,
                             Scalar correction, bool keepdim) {
  if (auto wide = ops::through_float32(variance_or_deviation, op, kind, x, dim, correction, keepdim))
    return *wide;
  if (x.is_complex()) {
    const Tensor first = variance_or_deviation(op, kind, real(x), dim, correction, keepdim);
    const Tensor second = variance_or_deviation(op, kind, imag(x), dim, correction, keepdim);
    return kind == Total::MeanSquare ? first + second : abs(complex(first, second));
  }
  require_floats(op, x);
  const core::DimSet dims = core::dim_set(op, dim, x.dim());
  const int64_t count = reduced_count(x.sizes(), dims);
  // Measuring from the first element makes the variance of a constant exactly zero, and loses nothing to an
  // offset.
  Tensor origin = x.detach();
  for (int64_t d = 0; d < x.dim() && count > 0; ++d) {
    if (core::contains(dims, d)) origin = narrow(origin, d, 0, 1);
  }
  // Halves of differences cannot overflow.
  Tensor halves = add(origin * -0.5, x, 0.5);
  const Tensor centre = mean(halves, dim, true);
  const double freedom = static_cast<double>(count) - correction.to<double>();
  return total(kind, std::move(halves) - centre, dims, keepdim, freedom > 0 ? freedom / 4 : 0);
}

// Zeros get no gradient, where the power or the root would give an infinite one.
Tensor root_of_powers(const Tensor& x, double order, IntArrayRef dim, bool keepdim) {
  const double power_of_zero = std::pow(0.0, order);
  const Tensor is_zero = x == 0;
  const Tensor powers =
      sum(where(is_zero, power_of_zero, pow(where(is_zero, 1, abs(x)), order)), dim, keepdim);
  const Tensor vanishes = powers == power_of_zero;
  return where(vanishes, 0, pow(where(vanishes, 1, powers), 1 / order));
}

// In units of the element that counts most, no power overflows and none that matters underflows. The result
// does not depend on the unit, so no gradient goes through it.
Tensor general_norm(const Tensor& x, double order, IntArrayRef dim, bool keepdim) {
  if (x.numel() == 0 || (order > 0 && order < 1)) return root_of_powers(x, order, dim, keepdim);
  const Tensor sizes = abs(x.detach());
  const Tensor extreme = order > 0 ? amax(sizes, dim, true) : amin(sizes, dim, true);
  const Tensor unit = where((extreme > 0) & isfinite(extreme), extreme, 1);
  const Tensor norm = root_of_powers(x / unit, order, dim, keepdim);
  return norm * reshape(unit, norm.sizes());
}

}  // namespace
}  // namespace ops

Tensor var(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return ops::variance_or_deviation("var", ops::Total::MeanSquare, self, dim, correction, keepdim);
}

Tensor std(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return ops::variance_or_deviation("std", ops::Total::RootOfSquares, self, dim, correction, keepdim);
}

std::tuple<Tensor, Tensor> var_mean(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return {ops::variance_or_deviation("var_mean", ops::Total::MeanSquare, self, dim, correction, keepdim),
          mean(self, dim, keepdim)};
}

std::tuple<Tensor, Tensor> std_mean(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return {ops::variance_or_deviation("std_mean", ops::Total::RootOfSquares, self, dim, correction, keepdim),
          mean(self, dim, keepdim)};
}

Tensor linalg_vector_norm(const Tensor& self, Scalar ord, IntArrayRef dim, bool keepdim) {
  if (auto wide = ops::through_float32(linalg_vector_norm, self, ord, dim, keepdim)) return *wide;
  constexpr std::string_view kOp = "linalg_vector_norm";
  if (self.is_complex()) return linalg_vector_norm(abs(self), ord, dim, keepdim);
  ops::require_floats(kOp, self);
  const core::DimSet dims = core::dim_set(kOp, dim, self.dim());
  const auto order = ord.to<double>();
  if (order == 2) return ops::total(ops::Total::RootOfSquares, self, dims, keepdim);
  if (order == 1) return sum(abs(self), dim, keepdim);
  if (order == 0) return sum(where(isnan(self), 1, abs(sign(self))), dim, keepdim);
  if ((order < 0 || std::isinf(order)) && ops::reduced_count(self.sizes(), dims) == 0) {
    fail(kOp, "the norm of order ", order, " needs elements, got shape ", self.sizes());
  }
  if (std::isinf(order)) return order > 0 ? amax(abs(self), dim, keepdim) : amin(abs(self), dim, keepdim);
  return ops::general_norm(self, order, dim, keepdim);
}

Tensor Tensor::norm(Scalar p, IntArrayRef dim, bool keepdim) const {
  return eagre::norm(*this, p, dim, keepdim);
}
Tensor Tensor::var(IntArrayRef dim, Scalar correction, bool keepdim) const {
  return eagre::var(*this, dim, correction, keepdim);
}
Tensor Tensor::std(IntArrayRef dim, Scalar correction, bool keepdim) const {
  return eagre::std(*this, dim, correction, keepdim);
}

}  // namespace eagre
