// Ops that measure vectors, or scale them to a length of one.
#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops.hpp"
#include "ops/precision.hpp"
#include "ops/traced.hpp"

namespace eagre {
namespace {

// The vectors of `x` and their lengths. Those that are too long for their dtype are shrunk first.
std::pair<Tensor, Tensor> vectors_and_lengths(const Tensor& x, double p, int64_t dim) {
  constexpr double kShrink = 0x1p-64;
  const Tensor length = linalg_vector_norm(x, p, dim, true);
  const Tensor is_too_long = isinf(length);
  if (!ops::is_traced(is_too_long) && !any(is_too_long).item<bool>()) return {x, length};
  const Tensor shrunk = x * where(is_too_long, kShrink, 1);
  return {shrunk, linalg_vector_norm(shrunk, p, dim, true)};
}

// As in PyTorch, the floor changes a short vector's length but not the gradient of that length.
Tensor unit_vectors(const Tensor& x, int64_t dim, double shortest) {
  const auto [vectors, length] = vectors_and_lengths(x, 2, dim);
  return vectors / (length + clamp_min(shortest - length.detach(), 0));
}

}  // namespace

Tensor normalize(const Tensor& input, double p, int64_t dim, double eps) {
  if (auto wide = ops::through_float32(normalize, input, p, dim, eps)) return *wide;
  core::wrap_dim("normalize", dim, input.dim());
  const auto [vectors, length] = vectors_and_lengths(input, p, dim);
  return vectors / clamp_min(length, eps);
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  if (auto wide = ops::through_float32(cosine_similarity, x1, x2, dim, eps)) return *wide;
  constexpr std::string_view kOp = "cosine_similarity";
  const Dtype dtype = promote_types(x1.dtype(), x2.dtype());
  if (!is_floating_point(dtype))
    fail(kOp, "expected floating-point inputs, got ", x1.dtype(), " and ", x2.dtype());
  if (eps < 0) fail(kOp, "eps must not be negative, got ", eps);
  const core::Shape sizes = core::broadcast_shapes(kOp, x1.sizes(), x2.sizes());
  const int64_t rank = std::ssize(sizes);
  const int64_t along = core::wrap_dim(kOp, dim, rank);
  // An operand is repeated along `dim` alone, so that all pairs of two sets cost one length for each vector.
  const auto unit = [&](const Tensor& x) {
    core::Shape own(rank - x.dim(), 1);
    own.append(x.sizes());
    if (rank > 0) own[along] = sizes[along];
    return unit_vectors(expand(to(x, dtype), own), along, eps);
  };
  return sum(unit(x1) * unit(x2), along);
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  if (auto wide = ops::through_float32(pairwise_distance, x1, x2, p, eps, keepdim)) return *wide;
  core::broadcast_shapes("pairwise_distance", x1.sizes(), x2.sizes());
  return linalg_vector_norm(x1 - x2 + eps, p, -1, keepdim);
}

}  // namespace eagre
