#include <numbers>

#include "eagre/autograd.hpp"
#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {

AffineTransform::AffineTransform(const TensorOrNumber& loc, const TensorOrNumber& scale) {
  // A number waits for the dtype of `x`.
  const auto slope = [scale](const Tensor& x) {
    const Tensor given = scale.beside(x);
    return within_domain("AffineTransform", "a finite scale other than 0", given,
                         (given != 0) & given.isfinite());
  };
  forward = [loc, slope](const Tensor& x) { return loc.beside(x) + slope(x) * x; };
  inv = [loc, slope](const Tensor& y) { return (y - loc.beside(y)) / slope(y); };
  log_abs_det_jacobian = [slope](const Tensor& x, const Tensor& y) {
    return slope(x).abs().log() + zeros_like(y);
  };
}

ExpTransform::ExpTransform() {
  forward = [](const Tensor& x) { return x.exp(); };
  inv = [](const Tensor& y) { return positive("ExpTransform", "a finite, positive value", y).log(); };
  log_abs_det_jacobian = [](const Tensor& x, const Tensor& /*y*/) { return x; };
}

SoftplusTransform::SoftplusTransform() {
  forward = [](const Tensor& x) { return softplus(x); };
  inv = [](const Tensor& y) {
    return positive("SoftplusTransform", "a finite, positive value", y) + (-(-y).expm1()).log();
  };
  log_abs_det_jacobian = [](const Tensor& x, const Tensor& /*y*/) { return log_sigmoid(x); };
}

SigmoidTransform::SigmoidTransform() {
  forward = [](const Tensor& x) { return x.sigmoid(); };
  inv = [](const Tensor& y) {
    return a_share("SigmoidTransform", y).clamp(least_of(y.dtype()), below_one(y.dtype())).logit();
  };
  log_abs_det_jacobian = [](const Tensor& x, const Tensor& /*y*/) {
    return log_sigmoid(x) + log_sigmoid(-x);
  };
}

TanhTransform::TanhTransform() {
  forward = [](const Tensor& x) { return x.tanh(); };
  inv = [](const Tensor& y) {
    const double limit = below_one(y.dtype());
    return within_domain("TanhTransform", "a value from -1 to 1", y, y.abs() <= 1)
        .clamp(-limit, limit)
        .atanh();
  };
  // `1 - y^2` would be zero from an `x` of 9 on, in float32.
  log_abs_det_jacobian = [](const Tensor& x, const Tensor& /*y*/) {
    return 2 * (std::numbers::ln2 - x + log_sigmoid(2 * x));
  };
}

TransformedDistribution::TransformedDistribution(AnyDistribution base, std::vector<Transform> transforms)
    : Distribution("TransformedDistribution"), base_(std::move(base)), transforms_(std::move(transforms)) {
  // The parameters of a transform may broadcast the batch, which only running it shows.
  const NoGradGuard no_grad;
  const std::vector<int64_t> own = joined(base_->batch_shape(), base_->event_shape());
  Tensor probe = ones(own);
  for (const Transform& transform : transforms_) {
    if (!transform.forward || !transform.inv || !transform.log_abs_det_jacobian)
      fail(name(), "a transform lacks its forward, inv or log_abs_det_jacobian");
    probe = transform(probe);
  }
  const IntArrayRef sizes = probe.sizes();
  if (sizes.size() < own.size() || sizes.slice(sizes.size() - own.size()) != IntArrayRef(own)) {
    fail(name(), "the transforms turn samples of shape ", IntArrayRef(own), " into ", sizes,
         "; expand the parameters of the base to that shape");
  }
  set_shapes(all_but_last(sizes, base_->event_shape().size()), base_->event_shape());
}

Tensor TransformedDistribution::draw_base(IntArrayRef sample_shape) const {
  return any_sample(*base_, joined(sample_shape, all_but_last(batch_shape(), base_->batch_shape().size())));
}

Tensor TransformedDistribution::log_volume(const Transform& transform, const Tensor& x,
                                           const Tensor& y) const {
  return sum_of_last(transform.log_abs_det_jacobian(x, y), event_shape().size());
}

Tensor TransformedDistribution::draw(IntArrayRef sample_shape) const {
  Tensor value = draw_base(sample_shape);
  for (const Transform& transform : transforms_) value = transform(value);
  return value;
}

std::pair<Tensor, Tensor> TransformedDistribution::rsample_with_log_prob(IntArrayRef sample_shape) const {
  if (!has_rsample()) fail(name(), "no gradient can flow through the samples of its base");
  Tensor x = draw_base(sample_shape);
  Tensor log_density = base_->log_prob(x);
  for (const Transform& transform : transforms_) {
    Tensor y = transform(x);
    log_density = log_density - log_volume(transform, x, y);
    x = std::move(y);
  }
  return {x, log_density};
}

Tensor TransformedDistribution::log_prob(const Tensor& value) const {
  require_event(*this, value);
  Tensor y = value, growth = zeros({}, value.dtype());
  for (auto transform = transforms_.rbegin(); transform != transforms_.rend(); ++transform) {
    Tensor x = transform->inv(y);
    growth = growth + log_volume(*transform, x, y);
    y = std::move(x);
  }
  return base_->log_prob(y) - growth;
}

}  // namespace eagre::distributions
