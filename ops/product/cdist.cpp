// Distances between all pairs of rows.
#include <algorithm>
#include <vector>

#include "core/dispatch.hpp"
#include "core/threads/machine.hpp"
#include "eagre/ops.hpp"
#include "eagre/runtime.hpp"
#include "ops/product/operands.hpp"

namespace eagre {
namespace {

// Above this many rows PyTorch too gives up some accuracy between close points for the speed of a product.
constexpr int64_t kMostRowsToSubtract = 25;

// |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, as one product of rows that are two elements longer.
Tensor euclidean_distances(const Tensor& a, const Tensor& b) {
  const Tensor norms_a = sum(a * a, -1, true);
  const Tensor norms_b = sum(b * b, -1, true);
  const Tensor squares = matmul(cat({a * -2, norms_a, ones_like(norms_a)}, -1),
                                transpose(cat({b, ones_like(norms_b), norms_b}, -1), -1, -2));
  // The root is taken of 1 where points coincide, so that their gradient is zero.
  const Tensor coincide = squares <= 0;
  return masked_fill(sqrt(masked_fill(squares, coincide, 1)), coincide, 0);
}

// A few rows of `a` at a time, so that their differences stay in cache and are freed if no gradient is
// wanted.
Tensor norms_of_differences(const Tensor& a, const Tensor& b, double p, int64_t batch_count) {
  const int64_t bytes_per_row =
      batch_count * b.size(-2) * b.size(-1) * static_cast<int64_t>(element_size(b.dtype()));
  const int64_t rows = std::max<int64_t>(
      get_num_threads() * core::level2_cache_bytes() / std::max<int64_t>(bytes_per_row, 1), 1);
  const Tensor others = unsqueeze(b, -3);
  const auto distances_from = [&](const Tensor& part) {
    return linalg_vector_norm(unsqueeze(part, -2) - others, p, -1);
  };
  if (a.size(-2) <= rows) return distances_from(a);
  std::vector<Tensor> parts = split(a, rows, -2);
  for (Tensor& part : parts) part = distances_from(part);
  return cat(parts, -2);
}

}  // namespace

Tensor cdist(const Tensor& x1, const Tensor& x2, double p) {
  if (x1.dim() < 2 || x2.dim() < 2 || x1.size(-1) != x2.size(-1))
    fail("cdist", "expected shapes [..., rows, width] of one width, got ", x1.sizes(), " and ", x2.sizes());
  if (!(p >= 0)) fail("cdist", "expected a p of at least 0, got ", p);
  if (!x1.is_floating_point()) core::fail_dtype("cdist", x1.dtype());
  ops::check_factor_dtypes("cdist", x1.dtype(), x2.dtype());
  const core::Shape batch =
      core::broadcast_shapes("cdist", ops::leading_sizes(x1, 2), ops::leading_sizes(x2, 2));
  if (p == 2 && std::max(x1.size(-2), x2.size(-2)) > kMostRowsToSubtract) return euclidean_distances(x1, x2);
  // Rows without elements are at a distance of zero in every norm.
  return norms_of_differences(x1, x2, x1.size(-1) == 0 ? 1 : p, core::product(batch));
}

}  // namespace eagre
