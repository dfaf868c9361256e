#include "eagre/autograd.hpp"
#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {

Tensor TensorOrNumber::beside(const TensorOrNumber& other) const {
  const bool follows = !other.is_number_ && other.tensor_.is_floating_point();
  const Dtype dtype = follows ? other.tensor_.dtype() : kFloat32;
  if (is_number_) return scalar_tensor(number_, dtype);
  return tensor_.is_floating_point() ? tensor_ : tensor_.to(dtype);
}

Distribution::~Distribution() = default;

void Distribution::set_shapes(IntArrayRef batch, IntArrayRef event) {
  batch_shape_ = batch.vec();
  event_shape_ = event.vec();
}

std::vector<int64_t> Distribution::shape_of(IntArrayRef sample_shape) const {
  return joined(joined(sample_shape, batch_shape_), event_shape_);
}

Tensor Distribution::sample(IntArrayRef sample_shape) const {
  const NoGradGuard no_grad;
  return draw(sample_shape);
}

Tensor Distribution::rsample(IntArrayRef sample_shape) const {
  if (!has_rsample()) fail(name_, "no gradient can flow through its samples; use sample and log_prob");
  return draw(sample_shape);
}

Tensor Distribution::stddev() const { return variance().sqrt(); }

Tensor Distribution::entropy() const {
  fail(name_, "it has no formula for entropy; estimate that from samples");
}
Tensor Distribution::mean() const { fail(name_, "it has no formula for mean; estimate that from samples"); }
Tensor Distribution::variance() const {
  fail(name_, "it has no formula for variance; estimate that from samples");
}
Tensor Distribution::cdf(const Tensor& /*value*/) const { fail(name_, "it has no cdf"); }
Tensor Distribution::icdf(const Tensor& /*chance*/) const { fail(name_, "it has no icdf"); }

}  // namespace eagre::distributions
