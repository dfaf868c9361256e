// Powers and the exponential of a matrix.
#include <limits>

#include "ops/batching.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace ops {
namespace {

// Up to this norm, Taylor's series gives the last digit of float32 at degree 12, and of float64 at degree 20.
constexpr double kTaylorNorm = 1.4;

Tensor largest_column_sum(const Tensor& a) { return amax(sum(abs(a), -2, true), -1, true); }

// The series as a polynomial in the fourth power, which takes few products (Paterson and Stockmeyer).
Tensor taylor_series(const Tensor& a) {
  const int degree = real_type_of(a.dtype()) == kFloat32 ? 12 : 20;
  std::array<double, 21> coefficients{1};
  for (int k = 1; k <= degree; ++k) coefficients[k] = coefficients[k - 1] / k;
  const Tensor second = matmul(a, a), third = matmul(second, a), fourth = matmul(second, second);
  Tensor series = fourth * coefficients[degree];
  for (int k = degree - 4; k >= 0; k -= 4) {
    series.add_(third, coefficients[k + 3]).add_(second, coefficients[k + 2]).add_(a, coefficients[k + 1]);
    diagonal(series, 0, -2, -1).add_(coefficients[k]);
    if (k > 0) series = matmul(series, fourth);
  }
  return series;
}

// Halves each matrix until the series serves, and squares the result as often.
Tensor exponential(const Tensor& a) {
  const Tensor norms = to(largest_column_sum(a), kFloat64);
  const Tensor is_finite = isfinite(norms);
  const Tensor halvings = where(is_finite, clamp_min(ceil(log2(norms / kTaylorNorm)), 0), 0);
  Tensor result =
      taylor_series(a * to(where(is_finite, exp2(-halvings), std::numeric_limits<double>::quiet_NaN()),
                           real_type_of(a.dtype())));
  const auto [fewest, most] = std::pair(amin(halvings).item<int>(), amax(halvings).item<int>());
  for (int step = 0; step < most; ++step) {
    const Tensor squared = matmul(result, result);
    result = step < fewest ? squared : where(halvings > step, squared, result);
  }
  return result;
}

struct MatrixExp final : Primitive {
  constexpr MatrixExp() : Primitive("matrix_exp", {.rule = Rule::Late}) {}

  void compute(const Call& call, Outputs outputs) const override {
    if (outputs[0].numel() == 0) return core::allocate(outputs[0]);
    core::adopt_memory(outputs[0], contiguous(exponential(call.inputs[0])));
  }
  // The derivative in a direction is a corner of the exponential of a block triangle.
  void gradient(const Backward& backward) const override {
    const Tensor turned = adjoint(backward.inputs[0]);
    const Tensor& dy = backward.dy();
    if (dy.numel() == 0) return backward.set(0, dy);
    // A large direction would cause halvings that cost digits.
    const Tensor unit = clamp_min(largest_column_sum(dy.detach()), 1);
    const Tensor blocks = cat({cat({turned, dy / unit}, -1), cat({zeros_like(turned), turned}, -1)}, -2);
    const int64_t size = rows_of(dy);
    backward.set(0, narrow(narrow(apply<MatrixExp>({}, blocks), -2, 0, size), -1, size, size) * unit);
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

}  // namespace
}  // namespace ops

Tensor linalg_matrix_exp(const Tensor& a) {
  if (auto wide = ops::in_float32(linalg_matrix_exp, a)) return *wide;
  ops::require_square("linalg_matrix_exp", a, ops::Field::Complex);
  return ops::apply<ops::MatrixExp>({}, a);
}

Tensor linalg_matrix_power(const Tensor& a, int64_t n) {
  if (auto wide = ops::in_float32(linalg_matrix_power, a, n)) return *wide;
  // Integers have positive powers too.
  const bool is_whole = !a.is_inexact() && n >= 0;
  ops::require_square("linalg_matrix_power", is_whole ? core::placeholder_like(a, kFloat32) : a,
                      ops::Field::Complex);
  // The result has a history, through which no gradient passes.
  if (n == 0) return where(scalar_tensor(true, kBool), ops::identities_like(a), a);
  if (n == 1) return clone(a);
  Tensor factor = n < 0 ? linalg_inv(a) : a, result;
  for (uint64_t bits = n < 0 ? 0 - static_cast<uint64_t>(n) : n; bits != 0; bits /= 2) {
    if (bits % 2 != 0) result = result.defined() ? matmul(result, factor) : factor;
    if (bits > 1) factor = matmul(factor, factor);
  }
  return result;
}

Tensor Tensor::matrix_exp() const { return eagre::matrix_exp(*this); }
Tensor Tensor::matrix_power(int64_t n) const { return eagre::matrix_power(*this, n); }

}  // namespace eagre
