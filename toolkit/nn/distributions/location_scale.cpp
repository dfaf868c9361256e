// The distributions that have a place and a width.
#include <numbers>

#include "toolkit/nn/distributions/support.hpp"

namespace eagre::distributions {
namespace {

// The logarithm of the area under `(1 + x^2 / df)^(-(df + 1) / 2)`. Its terms cancel as `df` grows.
Tensor log_student_area(const Tensor& df) {
  const Tensor half = df.to(kFloat64) / 2;
  return (0.5 * half.log() + kLogRootTwoPi + lgamma(half) - lgamma(half + 0.5)).to(df.dtype());
}

}  // namespace

Normal::Normal(const TensorOrNumber& loc, const TensorOrNumber& scale)
    : Distribution("Normal"),
      loc_(finite(name(), "a finite loc", loc.beside(scale))),
      scale_(positive(name(), "a finite, positive scale", scale.beside(loc))) {
  set_shapes(common_shape(name(), loc_.sizes(), scale_.sizes()));
}

Tensor Normal::draw(IntArrayRef sample_shape) const {
  return randn(shape_of(sample_shape), loc_.dtype()) * scale_ + loc_;
}

Tensor Normal::log_prob(const Tensor& value) const {
  const Tensor score = (a_number("Normal::log_prob", value) - loc_) / scale_;
  return -0.5 * score * score - (scale_.log() + kLogRootTwoPi);
}

Tensor Normal::entropy() const { return stddev().log() + (0.5 + kLogRootTwoPi); }
Tensor Normal::mean() const { return loc_.expand(batch_shape()); }
Tensor Normal::variance() const { return stddev().square(); }
Tensor Normal::stddev() const { return scale_.expand(batch_shape()); }

Tensor Normal::cdf(const Tensor& value) const {
  return 0.5 * ((loc_ - value) / scale_ / std::numbers::sqrt2).erfc();
}

Tensor Normal::icdf(const Tensor& chance) const {
  // In float32, a small chance would be lost beside the one.
  const Tensor score = (2 * chance.to(kFloat64) - 1).erfinv() * std::numbers::sqrt2;
  return loc_ + scale_ * score.to(promote_types(chance.dtype(), loc_.dtype()));
}

Uniform::Uniform(const TensorOrNumber& low, const TensorOrNumber& high) : Distribution("Uniform") {
  const std::vector<Tensor> bounds = broadcast_tensors({low.beside(high), high.beside(low)});
  high_ = finite(name(), "a finite high", bounds[1]);
  low_ = within_domain(name(), "a finite low that is below high", bounds[0],
                       bounds[0].isfinite() & (bounds[0] < high_));
  set_shapes(low_.sizes());
}

Tensor Uniform::draw(IntArrayRef sample_shape) const {
  const Tensor drawn = icdf(rand(shape_of(sample_shape), low_.dtype()));
  // Rounding can reach the upper bound, which is excluded.
  return where(drawn < high_, drawn, low_);
}

Tensor Uniform::log_prob(const Tensor& value) const {
  const Tensor checked = within_domain("Uniform::log_prob", "a value from low to high", value,
                                       (value >= low_) & (value <= high_));
  return where(checked < high_, -entropy(), -kInfinity);
}

Tensor Uniform::entropy() const {
  const Tensor width = high_ - low_;
  return where(width.isinf(), half_width(*this).log() + std::numbers::ln2, width.log());
}

Tensor Uniform::mean() const { return low_ / 2 + high_ / 2; }
Tensor Uniform::variance() const { return (half_width(*this) / std::numbers::sqrt3).square(); }

Tensor Uniform::cdf(const Tensor& value) const {
  return ((value / 2 - low_ / 2) / half_width(*this)).clamp(0, 1);
}
Tensor Uniform::icdf(const Tensor& chance) const { return 2 * (chance * half_width(*this) + low_ / 2); }

Laplace::Laplace(const TensorOrNumber& loc, const TensorOrNumber& scale) : Distribution("Laplace") {
  const std::vector<Tensor> both = broadcast_tensors({loc.beside(scale), scale.beside(loc)});
  loc_ = finite(name(), "a finite loc", both[0]);
  scale_ = positive(name(), "a finite, positive scale", both[1]);
  set_shapes(loc_.sizes());
}

// The difference of two exponential times reaches as far into the tails as they do.
Tensor Laplace::draw(IntArrayRef sample_shape) const {
  const Tensor times = exponential_times(joined(2, shape_of(sample_shape)), loc_.dtype());
  return loc_ + scale_ * (times[0] - times[1]);
}

Tensor Laplace::log_prob(const Tensor& value) const {
  return -(a_number("Laplace::log_prob", value) - loc_).abs() / scale_ - (2 * scale_).log();
}

Tensor Laplace::entropy() const { return 1 + (2 * scale_).log(); }
Tensor Laplace::mean() const { return loc_; }
Tensor Laplace::variance() const { return 2 * scale_.square(); }

Tensor Laplace::cdf(const Tensor& value) const {
  const Tensor score = (value - loc_) / scale_;
  const Tensor tail = 0.5 * where(score < 0, score, -score).exp();
  return where(score < 0, tail, 1 - tail);
}

Tensor Laplace::icdf(const Tensor& chance) const {
  const Tensor is_below = chance < 0.5;
  const Tensor score = (2 * where(is_below, chance, 1 - chance)).log();
  return loc_ + scale_ * where(is_below, score, -score);
}

StudentT::StudentT(const TensorOrNumber& df, const TensorOrNumber& loc, const TensorOrNumber& scale)
    : Distribution("StudentT") {
  // A number follows the widest of the tensors.
  const TensorOrNumber& widest = df.alone().dtype() == kFloat64    ? df
                                 : loc.alone().dtype() == kFloat64 ? loc
                                                                   : scale;
  const std::vector<Tensor> all =
      broadcast_tensors({df.beside(widest), loc.beside(widest), scale.beside(widest)});
  df_ = positive(name(), "a finite, positive df", all[0]);
  loc_ = finite(name(), "a finite loc", all[1]);
  scale_ = positive(name(), "a finite, positive scale", all[2]);
  set_shapes(df_.sizes());
}

Tensor StudentT::draw(IntArrayRef sample_shape) const {
  const Tensor half = (df_ / 2).expand(shape_of(sample_shape));
  const Tensor widening = (half / standard_gamma(half)).sqrt();
  return loc_ + scale_ * randn(half.sizes(), half.dtype()) * widening;
}

Tensor StudentT::log_prob(const Tensor& value) const {
  const Tensor score = (a_number("StudentT::log_prob", value) - loc_) / scale_;
  return -0.5 * (df_ + 1) * (score * score / df_).log1p() - (scale_.log() + log_student_area(df_));
}

Tensor StudentT::entropy() const {
  const Tensor half = df_.to(kFloat64) / 2;
  const Tensor from_tails = (half + 0.5) * (digamma(half + 0.5) - digamma(half));
  return scale_.log() + log_student_area(df_) + from_tails.to(df_.dtype());
}

Tensor StudentT::mean() const { return where(df_ > 1, loc_, std::numeric_limits<double>::quiet_NaN()); }

Tensor StudentT::variance() const {
  const Tensor is_finite = df_ > 2;
  const Tensor beyond = where(df_ > 1, kInfinity, std::numeric_limits<double>::quiet_NaN());
  return where(is_finite, scale_.square() * df_ / where(is_finite, df_ - 2, 1), beyond.to(df_.dtype()));
}

}  // namespace eagre::distributions
