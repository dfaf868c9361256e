#include <cmath>

#include "ops/linalg/matrices.hpp"
#include "ops/precision.hpp"
#include "ops/shape/shape.hpp"

namespace eagre {
namespace {

constexpr std::string_view kOp = "linalg_matrix_norm";

// `norm` of the matrices along `dim`, which it is given in its last two dimensions.
template <class Norm>
Tensor over_matrices(const Tensor& self, IntArrayRef dim, bool keepdim, const Norm& norm) {
  const Tensor wide = ops::widened(self);
  ops::require_matrices(kOp, wide);
  if (dim.size() != 2) fail(kOp, "expected two dimensions, got ", dim);
  const core::DimSet dims = core::dim_set(kOp, dim, self.dim());
  Tensor norms = norm(movedim(wide, dim, {-2, -1}));
  if (ops::is_half(self.dtype())) norms = to(norms, self.dtype());
  return keepdim ? ops::insert_dims(norms, dims) : norms;
}

}  // namespace

Tensor linalg_matrix_norm(const Tensor& self, std::string_view ord, IntArrayRef dim, bool keepdim) {
  if (ord != "fro" && ord != "nuc") fail(kOp, R"(ord must be "fro", "nuc" or a number, got ")", ord, "\"");
  return over_matrices(self, dim, keepdim, [ord](const Tensor& a) {
    return ord == "fro" ? linalg_vector_norm(a, 2, {-2, -1}) : sum(linalg_svdvals(a), -1);
  });
}

Tensor linalg_matrix_norm(const Tensor& self, Scalar ord, IntArrayRef dim, bool keepdim) {
  const auto order = ord.to<double>();
  const double size = std::abs(order);
  if (size != 1 && size != 2 && !std::isinf(size))
    fail(kOp, "ord must be plus or minus 1, 2 or infinity, got ", ord);
  return over_matrices(self, dim, keepdim, [&](const Tensor& a) {
    const Tensor candidates = size == 2 ? linalg_svdvals(a) : sum(abs(a), size == 1 ? -2 : -1);
    if (ops::columns_of(candidates) > 0) return order > 0 ? amax(candidates, -1) : amin(candidates, -1);
    if (order < 0) fail(kOp, "the norm of order ", ord, " needs elements, got shape ", self.sizes());
    return sum(candidates, -1);
  });
}

}  // namespace eagre
