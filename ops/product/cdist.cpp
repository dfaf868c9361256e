// Distances between all pairs of rows.
#include <algorithm>
#include <cmath>
#include <vector>

#include "core/dispatch.hpp"
#include "core/threads/machine.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "eagre/runtime.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"

namespace eagre {
namespace {

// Above this many rows a matrix product is faster.
constexpr int64_t kMostRowsToSubtract = 25;
// A squared distance that is this share of the squared lengths has lost six bits to cancellation.
constexpr double kLeastShare = 1.0 / 64;

// Distances do not depend on the origin, and less cancels about the middle of the points.
std::pair<Tensor, Tensor> centred(const Tensor& a, const Tensor& b) {
  const Tensor middle = nan_to_num(mean(b.detach(), -2, true), 0, 0, 0);
  return {a - middle, b - middle};
}

template <class T>
T distance_between(const T* a, const T* b, int64_t width) {
  double squares = 0;
  for (int64_t i = 0; i < width; ++i) squares += (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
  if (std::is_same_v<T, float> || std::isnormal(squares)) return static_cast<T>(std::sqrt(squares));
  T distance = 0;
  for (int64_t i = 0; i < width; ++i) distance = std::hypot(distance, a[i] - b[i]);
  return distance;
}

// Measures one by one the `distances` that have cancelled or left the range of `T`. All are row-major.
template <class T>
void mend_distances(const Tensor& distances, const Tensor& a, const Tensor& b, const Tensor& squares_a,
                    const Tensor& squares_b) {
  constexpr T kLeastSquare = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  const int64_t rows = a.size(-2), columns = b.size(-2), width = a.size(-1);
  core::parallel_for(squares_a.numel(), core::grain_for(4 * columns), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      T* const results = core::data<T>(distances) + row * columns;
      const T* const point = core::data<T>(a) + row * width;
      const T* const others = core::data<T>(b) + row / rows * columns * width;
      const T* const their_squares = core::data<T>(squares_b) + row / rows * columns;
      const T own_square = core::data<T>(squares_a)[row] + kLeastSquare;
      for (int64_t i = 0; i < columns; ++i) {
        const T square = results[i] * results[i];
        if (square > (own_square + their_squares[i]) * T{kLeastShare} && std::isfinite(square)) continue;
        results[i] = distance_between(point, others + i * width, width);
      }
    }
  });
}

// Inputs: two sets of rows, with the same batch dimensions.
struct EuclideanDistances final : ir::Primitive {
  constexpr EuclideanDistances() : Primitive("cdist", {.rule = ir::Rule::Late, .reads_outputs = 1}) {}

  void infer(const ir::Call& call, ir::Outputs outputs) const override {
    core::Shape sizes(call.inputs[0].sizes());
    sizes.back() = call.inputs[1].size(-2);
    outputs[0] = core::placeholder(sizes, call.inputs[0].dtype(), name());
  }

  // |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, as one product of rows that are two elements longer.
  void compute(const ir::Call& call, ir::Outputs outputs) const override {
    const Tensor points = ops::row_major(call.inputs[0]), others = ops::row_major(call.inputs[1]);
    const auto [a, b] = centred(points, others);
    const Tensor squares_a = sum(a * a, -1, true), squares_b = sum(b * b, -1, true);
    const Tensor distances =
        ops::row_major(matmul(cat({a * -2, squares_a, ones_like(squares_a)}, -1),
                              transpose(cat({b, ones_like(squares_b), squares_b}, -1), -1, -2))
                           .sqrt());
    core::visit_float(name(), distances.dtype(),
                      [&]<class T>() { mend_distances<T>(distances, points, others, squares_a, squares_b); });
    core::adopt_memory(outputs[0], distances);
  }

  // Points that coincide get no gradient from each other.
  void gradient(const ir::Backward& backward) const override {
    const Tensor coincide = backward.y() == 0;
    const Tensor pulls = masked_fill(backward.dy() / masked_fill(backward.y(), coincide, 1), coincide, 0);
    const auto [a, b] = centred(backward.inputs[0], backward.inputs[1]);
    const auto pulled = [](const Tensor& own, const Tensor& others, const Tensor& weights) {
      return own * sum(weights, -1, true) - matmul(weights, others);
    };
    if (backward.wants(0)) backward.set(0, pulled(a, b, pulls));
    if (backward.wants(1)) backward.set(1, pulled(b, a, transpose(pulls, -1, -2)));
  }

  bool batch(ir::Batching& batching) const override { return batching.over_leading_dim(); }
};

Tensor euclidean_distances(const Tensor& a, const Tensor& b, IntArrayRef batch) {
  const auto in_batch = [&](const Tensor& rows) {
    core::Shape sizes(batch);
    sizes.append({rows.size(-2), rows.size(-1)});
    return rows.sizes() == sizes ? rows : expand(rows, sizes);
  };
  return ops::apply<EuclideanDistances>({}, in_batch(a), in_batch(b));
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
  if (auto wide = ops::in_float32(cdist, x1, x2, p)) return *wide;
  if (x1.dim() < 2 || x2.dim() < 2 || x1.size(-1) != x2.size(-1))
    fail("cdist", "expected shapes [..., rows, width] of one width, got ", x1.sizes(), " and ", x2.sizes());
  if (!(p >= 0)) fail("cdist", "expected a p of at least 0, got ", p);
  if (!x1.is_floating_point()) core::fail_dtype("cdist", x1.dtype());
  ops::check_factor_dtypes("cdist", x1.dtype(), x2.dtype());
  const core::Shape batch =
      core::broadcast_shapes("cdist", ops::leading_sizes(x1, 2), ops::leading_sizes(x2, 2));
  if (p == 2 && std::max(x1.size(-2), x2.size(-2)) > kMostRowsToSubtract)
    return euclidean_distances(x1, x2, batch);
  // Rows without elements are at a distance of zero in every norm.
  return norms_of_differences(x1, x2, x1.size(-1) == 0 ? 1 : p, core::product(batch));
}

}  // namespace eagre
