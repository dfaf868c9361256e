// Distributions of a function of another's samples.
#pragma once

#include "eagre/distributions/distribution.hpp"

namespace eagre::distributions {

/// An invertible function of each element. Make your own from its three parts.
struct Transform {
  Tensor operator()(const Tensor& x) const { return forward(x); }

  std::function<Tensor(const Tensor& x)> forward;
  std::function<Tensor(const Tensor& y)> inv;
  /// The logarithm of the magnitude of the slope at `x`, whose image is `y`.
  std::function<Tensor(const Tensor& x, const Tensor& y)> log_abs_det_jacobian;
};

/// `loc + scale * x`.
struct AffineTransform : Transform {
  AffineTransform(const TensorOrNumber& loc, const TensorOrNumber& scale);
};

/// `exp`.
struct ExpTransform : Transform {
  ExpTransform();
};

/// `softplus`.
struct SoftplusTransform : Transform {
  SoftplusTransform();
};

/// `sigmoid`. Its inverse takes 0 and 1, to which a large `x` rounds, for the nearest numbers between them.
struct SigmoidTransform : Transform {
  SigmoidTransform();
};

/// `tanh`, whose inverse treats -1 and 1 likewise. Its slope is right however large `x` is.
struct TanhTransform : Transform {
  TanhTransform();
};

/// The samples of `base`, passed through each transform in turn.
class TransformedDistribution : public Distribution {
 public:
  TransformedDistribution(AnyDistribution base, std::vector<Transform> transforms);

  Tensor log_prob(const Tensor& value) const override;
  /// A sample as from `rsample`, and its `log_prob`. It inverts nothing, so it stays exact where `tanh`
  /// rounds to one.
  std::pair<Tensor, Tensor> rsample_with_log_prob(IntArrayRef sample_shape = {}) const;
  bool has_rsample() const override { return base_->has_rsample(); }
  const Distribution& base_dist() const { return *base_; }

 private:
  Tensor draw(IntArrayRef sample_shape) const override;
  Tensor draw_base(IntArrayRef sample_shape) const;
  Tensor log_volume(const Transform& transform, const Tensor& x, const Tensor& y) const;

  AnyDistribution base_;
  std::vector<Transform> transforms_;
};

}  // namespace eagre::distributions
