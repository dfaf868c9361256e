// Measures of size and of spread: vector norms and variances.
#include <cmath>

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/elementwise/power.hpp"
#include "ops/reduction/reduce.hpp"

namespace eagre {
namespace ops {
namespace {

struct SumOfSquares final : Reducer {
  constexpr SumOfSquares() : Reducer("sum_of_squares") {}

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor& x = call.inputs[0];
    if (reduced_count(x.sizes(), call.attributes[0]) != 1)
      return compute_fold(call, outputs[0], kernels::Fold::SumOfSquares, 0);
    // Single elements pass through a fold untouched.
    core::allocate(outputs[0]);
    kernels::copy(core::alias(outputs[0], x.sizes(), core::contiguous_strides(x.sizes())), x * x);
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, backward.inputs[0] * (2 * kept(backward.dy(), backward)));
  }
};

Tensor sum_of_squares(const Tensor& x, core::DimSet dims, bool keepdim) {
  return apply<SumOfSquares>({dims, keepdim ? 0 : dims}, x);
}

void require_floats(std::string_view op, const Tensor& x) {
  if (x.dtype() != kFloat32 && x.dtype() != kFloat64) core::fail_dtype(op, x.dtype());
}

Tensor variance(std::string_view op, const Tensor& x, IntArrayRef dim, Scalar correction, bool keepdim) {
  require_floats(op, x);
  const core::DimSet dims = core::dim_set(op, dim, x.dim());
  const int64_t count = reduced_count(x.sizes(), dims);
  // Measuring from the first element makes the variance of a constant exactly zero, and loses nothing to an
  // offset.
  Tensor origin = x.detach();
  for (int64_t d = 0; d < x.dim() && count > 0; ++d) {
    if (core::contains(dims, d)) origin = narrow(origin, d, 0, 1);
  }
  Tensor shifted = x - origin;
  const Tensor centre = mean(shifted, dim, true);
  const double freedom = static_cast<double>(count) - correction.to<double>();
  return sum_of_squares(std::move(shifted) - centre, dims, keepdim) / (freedom > 0 ? freedom : 0);
}

// Zeros get no gradient, where the power or the root would give an infinite one.
Tensor general_norm(const Tensor& x, double order, IntArrayRef dim, bool keepdim) {
  const double power_of_zero = std::pow(0.0, order);
  const Tensor is_zero = x == 0;
  const Tensor total =
      sum(where(is_zero, power_of_zero, pow(where(is_zero, 1, abs(x)), order)), dim, keepdim);
  const Tensor vanishes = total == power_of_zero;
  return where(vanishes, 0, pow(where(vanishes, 1, total), 1 / order));
}

}  // namespace
}  // namespace ops

Tensor var(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return ops::variance("var", self, dim, correction, keepdim);
}

Tensor std(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return ops::norm_root(ops::variance("std", self, dim, correction, keepdim));
}

std::tuple<Tensor, Tensor> var_mean(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return {ops::variance("var_mean", self, dim, correction, keepdim), mean(self, dim, keepdim)};
}

std::tuple<Tensor, Tensor> std_mean(const Tensor& self, IntArrayRef dim, Scalar correction, bool keepdim) {
  return {ops::norm_root(ops::variance("std_mean", self, dim, correction, keepdim)),
          mean(self, dim, keepdim)};
}

Tensor linalg_vector_norm(const Tensor& self, Scalar ord, IntArrayRef dim, bool keepdim) {
  constexpr std::string_view kOp = "linalg_vector_norm";
  ops::require_floats(kOp, self);
  const core::DimSet dims = core::dim_set(kOp, dim, self.dim());
  const auto order = ord.to<double>();
  if (order == 2) return ops::norm_root(ops::sum_of_squares(self, dims, keepdim));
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
