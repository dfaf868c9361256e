// Covariances and correlations between the rows of a matrix.
#include <algorithm>

#include "core/failure.hpp"
#include "eagre/ops.hpp"
#include "ops/domain.hpp"
#include "ops/precision.hpp"

namespace eagre {
namespace {

Tensor checked_weights(const Tensor& weights, bool are_counts, const Tensor& x) {
  const bool is_right_kind =
      are_counts ? !weights.is_inexact() && weights.dtype() != kBool : weights.is_floating_point();
  if (weights.dim() > 1 || weights.numel() != x.size(1) || !is_right_kind) {
    fail("cov", "expected ", x.size(1), are_counts ? " integer fweights" : " floating-point aweights",
         ", got ", weights.dtype(), " of shape ", weights.sizes());
  }
  return to(flatten(ops::within_domain("cov", "weights of at least 0", weights, weights >= 0)),
            real_type_of(x.dtype()));
}

Tensor covariances(std::string_view op, const Tensor& self, int64_t correction, const Tensor& fweights,
                   const Tensor& aweights) {
  if (self.dim() > 2 || self.dtype() == kBool)
    fail(op, "expected numbers in at most 2 dimensions, got ", self.dtype(), " of shape ", self.sizes());
  const Tensor x =
      to(self.dim() < 2 ? reshape(self, {1, self.numel()}) : self, promote_types(self.dtype(), kFloat32));
  if (!fweights.defined() && !aweights.defined()) {
    const Tensor centred = x - mean(x, 1, true);
    return matmul(centred, adjoint(centred)) / std::max<int64_t>(x.size(1) - correction, 0);
  }
  const Tensor one = ones(x.size(1), real_type_of(x.dtype()));
  const Tensor importance = aweights.defined() ? checked_weights(aweights, false, x) : one;
  const Tensor weights = (fweights.defined() ? checked_weights(fweights, true, x) : one) * importance;
  Tensor total = sum(weights);
  if (x.size(1) > 0) total = ops::within_domain(op, "weights with a positive sum", total, total > 0);
  const Tensor centred = x - sum(x * weights, 1, true) / total;
  return matmul(centred, adjoint(centred * weights)) /
         clamp_min(total - correction * sum(weights * importance) / total, 0);
}

}  // namespace

Tensor cov(const Tensor& self, int64_t correction, const Tensor& fweights, const Tensor& aweights) {
  if (auto wide = ops::through_float32(cov, self, correction, fweights, aweights)) return *wide;
  return squeeze(covariances("cov", self, correction, fweights, aweights));
}

Tensor corrcoef(const Tensor& self) {
  if (auto wide = ops::through_float32(corrcoef, self)) return *wide;
  const Tensor matrix = covariances("corrcoef", self, 1, {}, {});
  if (matrix.size(0) == 1) return squeeze(matrix / matrix);
  const Tensor deviations = sqrt(real(diagonal(matrix)));
  const Tensor ratios = matrix / unsqueeze(deviations, 1) / deviations;
  // Rounding may have left one just beyond its bound.
  return ratios.is_complex() ? complex(clamp(real(ratios), -1, 1), clamp(imag(ratios), -1, 1))
                             : clamp(ratios, -1, 1);
}

Tensor Tensor::cov(int64_t correction, const Tensor& fweights, const Tensor& aweights) const {
  return eagre::cov(*this, correction, fweights, aweights);
}
Tensor Tensor::corrcoef() const { return eagre::corrcoef(*this); }

}  // namespace eagre
