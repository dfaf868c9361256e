#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/precision.hpp"
#include "ops/random/sample.hpp"

namespace eagre {

Tensor gumbel_softmax(const Tensor& logits, double tau, bool hard, int64_t dim) {
  // In float16 a short time would round to zero, and its logarithm make the whole distribution NaN.
  if (auto wide = ops::through_float32(gumbel_softmax, logits, tau, hard, dim)) return *wide;
  constexpr std::string_view kOp = "gumbel_softmax";
  if (!(tau > 0)) fail(kOp, "expected a positive tau, got ", tau);
  core::wrap_dim(kOp, dim, logits.dim());
  Tensor times = ops::sample(kOp, ops::Distribution::Exponential, logits, logits.dtype(), 1, 0);
  Tensor soft = softmax((logits - std::move(times).log()) / tau, dim);
  if (!hard || soft.numel() == 0) return soft;
  // The difference is exactly zero, so the ones stay ones.
  return soft - soft.detach() + scatter(zeros_like(soft), dim, argmax(soft, dim, true), 1);
}

}  // namespace eagre
