// Finding and counting distinct values. The sizes of the results depend on values, so these cannot be traced.
#include <algorithm>

#include "core/failure.hpp"
#include "eagre/ops.hpp"
#include "ops/indexing/update.hpp"

namespace eagre {
namespace {

// True where a sorted value differs from the one before it.
Tensor run_starts(const Tensor& sorted) {
  return constant_pad_nd(slice(sorted, 0, 1) != slice(sorted, 0, 0, -1), {sorted.numel() > 0 ? 1 : 0, 0},
                         true);
}

}  // namespace

Tensor unique(const Tensor& self) {
  const Tensor sorted = std::get<0>(sort(flatten(self.detach())));
  return masked_select(sorted, run_starts(sorted));
}

std::tuple<Tensor, Tensor, Tensor> unique_all(const Tensor& self) {
  const auto [sorted, order] = sort(flatten(self.detach()));
  const Tensor is_start = run_starts(sorted);
  const Tensor runs = cumsum(is_start, 0) - 1;
  return {masked_select(sorted, is_start), reshape(scatter(runs, 0, order, runs), self.sizes()),
          bincount(runs)};
}

Tensor bincount(const Tensor& self, const Tensor& weights, int64_t minlength) {
  if (self.dim() != 1 || (self.numel() > 0 && (self.is_floating_point() || self.dtype() == kBool)))
    fail("bincount", "expected a 1-d integer tensor, got ", self.dtype(), " of shape ", self.sizes());
  if (minlength < 0) fail("bincount", "minlength must not be negative, got ", minlength);
  if (weights.defined() && weights.sizes() != self.sizes())
    fail("bincount", "expected weights of shape ", self.sizes(), ", got ", weights.sizes());
  if (self.numel() == 0) return zeros(minlength, kInt64);
  const Tensor bins = to(self, kInt64);
  const int64_t count = std::max(std::min(max(bins).item<int64_t>(), INT64_MAX - 1) + 1, minlength);
  const Tensor terms = weights.defined() ? to(weights, weights.dtype() == kFloat32 ? kFloat32 : kFloat64)
                                         : scalar_tensor(1, kInt64);
  return ops::Update{zeros(count, terms.dtype()),
                     {ops::Indexer::Bincount, core::dim_bit(0)},
                     {bins},
                     terms,
                     ops::Combine::Add}
      .result();
}

Tensor Tensor::bincount(const Tensor& weights, int64_t minlength) const {
  return eagre::bincount(*this, weights, minlength);
}

}  // namespace eagre
