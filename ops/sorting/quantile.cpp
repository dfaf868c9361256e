// Quantiles, from the positions that a sort gives.
#include "core/dispatch.hpp"
#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops.hpp"
#include "ops/domain.hpp"
#include "ops/precision.hpp"
#include "ops/shape/zero_dim.hpp"

namespace eagre {
namespace {

// The values of `lanes` at fractional `ranks` along their last dimension.
Tensor at_ranks(std::string_view op, const Tensor& lanes, const Tensor& ranks,
                std::string_view interpolation) {
  const Tensor order = argsort(lanes);
  const auto at = [&](const Tensor& whole) {
    return gather(lanes, -1, gather(order, -1, to(whole, kInt64)));
  };
  if (interpolation == "lower") return at(floor(ranks));
  if (interpolation == "higher") return at(ceil(ranks));
  if (interpolation == "nearest") return at(round(ranks));
  if (interpolation != "linear" && interpolation != "midpoint")
    fail(op, R"(interpolation must be "linear", "lower", "higher", "nearest" or "midpoint", got ")",
         interpolation, "\"");
  const Tensor below = floor(ranks.detach());
  // One gather, so that the gradient is one dense tensor too.
  const std::vector<Tensor> ends = tensor_split(at(cat({below, ceil(ranks.detach())}, -1)), 2, -1);
  return interpolation == "midpoint" ? lerp(ends[0], ends[1], 0.5)
                                     : lerp(ends[0], ends[1], to(ranks - below, lanes.dtype()));
}

Tensor quantile_of(std::string_view op, bool skips_nan, const Tensor& self, const Tensor& q,
                   std::optional<int64_t> dim, bool keepdim, std::string_view interpolation) {
  if (auto wide = ops::in_float32(quantile_of, op, skips_nan, self, q, dim, keepdim, interpolation))
    return *wide;
  if (self.dtype() != kFloat32 && self.dtype() != kFloat64) core::fail_dtype(op, self.dtype());
  if (q.dim() > 1 || q.dtype() != self.dtype())
    fail(op, "expected a 0-d or 1-d q of ", self.dtype(), ", got ", q.dtype(), " of shape ", q.sizes());
  const int64_t axis = dim ? core::wrap_dim(op, *dim, self.dim()) : 0;
  const Tensor lanes = dim ? movedim(ops::at_least_1d(self), axis, -1) : flatten(self);
  const int64_t length = lanes.size(-1);
  if (length == 0) fail(op, "there are no elements to choose from in shape ", self.sizes());

  // PyTorch takes ranks in the tensor's dtype, which decides how a tie rounds. Longer lanes need more digits.
  constexpr int64_t kLongestInFloat32 = 1 << 24;
  const Tensor shares = to(flatten(ops::within_domain(op, "a q from 0 to 1", q, (q >= 0) & (q <= 1))),
                           length > kLongestInFloat32 ? kFloat64 : q.dtype());
  // NaN sorts last, so the last rank gives it to a lane that has one.
  const Tensor nans = sum(isnan(lanes), -1, true);
  const Tensor ranks = skips_nan ? shares * clamp_min(length - 1 - nans, 0)
                                 : where(nans > 0, length - 1, shares * (length - 1));

  core::Shape sizes = q.sizes();
  for (int64_t d = 0; d < self.dim(); ++d) {
    const bool is_reduced = !dim || d == axis;
    if (keepdim || !is_reduced) sizes.push_back(is_reduced ? 1 : self.size(d));
  }
  return reshape(movedim(at_ranks(op, lanes, ranks, interpolation), -1, 0), sizes);
}

Tensor share_for(const Tensor& self, double q) {
  return scalar_tensor(q, self.dtype() == kFloat64 ? kFloat64 : kFloat32);
}

}  // namespace

Tensor quantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  return quantile_of("quantile", false, self, q, dim, keepdim, interpolation);
}
Tensor quantile(const Tensor& self, double q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  return quantile(self, share_for(self, q), dim, keepdim, interpolation);
}
Tensor nanquantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  return quantile_of("nanquantile", true, self, q, dim, keepdim, interpolation);
}
Tensor nanquantile(const Tensor& self, double q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  return nanquantile(self, share_for(self, q), dim, keepdim, interpolation);
}

Tensor Tensor::quantile(const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                        std::string_view interpolation) const {
  return eagre::quantile(*this, q, dim, keepdim, interpolation);
}
Tensor Tensor::quantile(double q, std::optional<int64_t> dim, bool keepdim,
                        std::string_view interpolation) const {
  return eagre::quantile(*this, q, dim, keepdim, interpolation);
}
Tensor Tensor::nanquantile(const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                           std::string_view interpolation) const {
  return eagre::nanquantile(*this, q, dim, keepdim, interpolation);
}
Tensor Tensor::nanquantile(double q, std::optional<int64_t> dim, bool keepdim,
                           std::string_view interpolation) const {
  return eagre::nanquantile(*this, q, dim, keepdim, interpolation);
}

}  // namespace eagre
