// The elementwise methods of `Tensor`.
#include "eagre/ops.hpp"

namespace eagre {

Tensor Tensor::add(const Tensor& other, Scalar alpha) const { return eagre::add(*this, other, alpha); }
Tensor Tensor::add(Scalar other, Scalar alpha) const { return eagre::add(*this, other, alpha); }
Tensor Tensor::sub(const Tensor& other, Scalar alpha) const { return eagre::sub(*this, other, alpha); }
Tensor Tensor::sub(Scalar other, Scalar alpha) const { return eagre::sub(*this, other, alpha); }
Tensor Tensor::mul(const Tensor& other) const { return eagre::mul(*this, other); }
Tensor Tensor::mul(Scalar other) const { return eagre::mul(*this, other); }
Tensor Tensor::neg() const { return eagre::neg(*this); }
Tensor Tensor::div(const Tensor& other) const { return eagre::div(*this, other); }
Tensor Tensor::div(Scalar other) const { return eagre::div(*this, other); }
Tensor Tensor::div(const Tensor& other, std::optional<std::string_view> rounding_mode) const {
  return eagre::div(*this, other, rounding_mode);
}
Tensor Tensor::div(Scalar other, std::optional<std::string_view> rounding_mode) const {
  return eagre::div(*this, other, rounding_mode);
}
Tensor Tensor::floor_divide(const Tensor& other) const { return eagre::floor_divide(*this, other); }
Tensor Tensor::floor_divide(Scalar other) const { return eagre::floor_divide(*this, other); }
Tensor Tensor::remainder(const Tensor& other) const { return eagre::remainder(*this, other); }
Tensor Tensor::remainder(Scalar other) const { return eagre::remainder(*this, other); }
Tensor Tensor::fmod(const Tensor& other) const { return eagre::fmod(*this, other); }
Tensor Tensor::fmod(Scalar other) const { return eagre::fmod(*this, other); }
Tensor Tensor::pow(const Tensor& exponent) const { return eagre::pow(*this, exponent); }
Tensor Tensor::pow(Scalar exponent) const { return eagre::pow(*this, exponent); }
Tensor Tensor::square() const { return eagre::square(*this); }
Tensor Tensor::reciprocal() const { return eagre::reciprocal(*this); }
Tensor Tensor::abs() const { return eagre::abs(*this); }
Tensor Tensor::sign() const { return eagre::sign(*this); }
Tensor Tensor::lerp(const Tensor& end, const Tensor& weight) const { return eagre::lerp(*this, end, weight); }
Tensor Tensor::lerp(const Tensor& end, Scalar weight) const { return eagre::lerp(*this, end, weight); }
Tensor Tensor::addcmul(const Tensor& tensor1, const Tensor& tensor2, Scalar value) const {
  return eagre::addcmul(*this, tensor1, tensor2, value);
}
Tensor Tensor::addcdiv(const Tensor& tensor1, const Tensor& tensor2, Scalar value) const {
  return eagre::addcdiv(*this, tensor1, tensor2, value);
}
Tensor Tensor::bitwise_and(const Tensor& other) const { return eagre::bitwise_and(*this, other); }
Tensor Tensor::bitwise_and(Scalar other) const { return eagre::bitwise_and(*this, other); }
Tensor Tensor::bitwise_or(const Tensor& other) const { return eagre::bitwise_or(*this, other); }
Tensor Tensor::bitwise_or(Scalar other) const { return eagre::bitwise_or(*this, other); }
Tensor Tensor::bitwise_xor(const Tensor& other) const { return eagre::bitwise_xor(*this, other); }
Tensor Tensor::bitwise_xor(Scalar other) const { return eagre::bitwise_xor(*this, other); }
Tensor Tensor::bitwise_not() const { return eagre::bitwise_not(*this); }

Tensor Tensor::rsqrt() const { return eagre::rsqrt(*this); }
Tensor Tensor::exp2() const { return eagre::exp2(*this); }
Tensor Tensor::expm1() const { return eagre::expm1(*this); }
Tensor Tensor::log2() const { return eagre::log2(*this); }
Tensor Tensor::log10() const { return eagre::log10(*this); }
Tensor Tensor::log1p() const { return eagre::log1p(*this); }
Tensor Tensor::logaddexp(const Tensor& other) const { return eagre::logaddexp(*this, other); }
Tensor Tensor::xlogy(const Tensor& other) const { return eagre::xlogy(*this, other); }
Tensor Tensor::logit(std::optional<double> eps) const { return eagre::logit(*this, eps); }
Tensor Tensor::sin() const { return eagre::sin(*this); }
Tensor Tensor::cos() const { return eagre::cos(*this); }
Tensor Tensor::tan() const { return eagre::tan(*this); }
Tensor Tensor::asin() const { return eagre::asin(*this); }
Tensor Tensor::acos() const { return eagre::acos(*this); }
Tensor Tensor::atan() const { return eagre::atan(*this); }
Tensor Tensor::atan2(const Tensor& other) const { return eagre::atan2(*this, other); }
Tensor Tensor::hypot(const Tensor& other) const { return eagre::hypot(*this, other); }
Tensor Tensor::sinh() const { return eagre::sinh(*this); }
Tensor Tensor::cosh() const { return eagre::cosh(*this); }
Tensor Tensor::asinh() const { return eagre::asinh(*this); }
Tensor Tensor::acosh() const { return eagre::acosh(*this); }
Tensor Tensor::atanh() const { return eagre::atanh(*this); }
Tensor Tensor::erf() const { return eagre::erf(*this); }
Tensor Tensor::erfc() const { return eagre::erfc(*this); }
Tensor Tensor::erfinv() const { return eagre::erfinv(*this); }
Tensor Tensor::lgamma() const { return eagre::lgamma(*this); }
Tensor Tensor::digamma() const { return eagre::digamma(*this); }
Tensor Tensor::floor() const { return eagre::floor(*this); }
Tensor Tensor::ceil() const { return eagre::ceil(*this); }
Tensor Tensor::round() const { return eagre::round(*this); }
Tensor Tensor::trunc() const { return eagre::trunc(*this); }
Tensor Tensor::frac() const { return eagre::frac(*this); }
Tensor Tensor::nan_to_num(std::optional<double> nan, std::optional<double> posinf,
                          std::optional<double> neginf) const {
  return eagre::nan_to_num(*this, nan, posinf, neginf);
}
Tensor Tensor::prelu(const Tensor& weight) const { return eagre::prelu(*this, weight); }
Tensor Tensor::softmax(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::softmax(*this, dim, dtype);
}
Tensor Tensor::log_softmax(int64_t dim, std::optional<Dtype> dtype) const {
  return eagre::log_softmax(*this, dim, dtype);
}

Tensor Tensor::eq(const Tensor& other) const { return eagre::eq(*this, other); }
Tensor Tensor::eq(Scalar other) const { return eagre::eq(*this, other); }
Tensor Tensor::ne(const Tensor& other) const { return eagre::ne(*this, other); }
Tensor Tensor::ne(Scalar other) const { return eagre::ne(*this, other); }
Tensor Tensor::lt(const Tensor& other) const { return eagre::lt(*this, other); }
Tensor Tensor::lt(Scalar other) const { return eagre::lt(*this, other); }
Tensor Tensor::le(const Tensor& other) const { return eagre::le(*this, other); }
Tensor Tensor::le(Scalar other) const { return eagre::le(*this, other); }
Tensor Tensor::gt(const Tensor& other) const { return eagre::gt(*this, other); }
Tensor Tensor::gt(Scalar other) const { return eagre::gt(*this, other); }
Tensor Tensor::ge(const Tensor& other) const { return eagre::ge(*this, other); }
Tensor Tensor::ge(Scalar other) const { return eagre::ge(*this, other); }
Tensor Tensor::isnan() const { return eagre::isnan(*this); }
Tensor Tensor::isinf() const { return eagre::isinf(*this); }
Tensor Tensor::isfinite() const { return eagre::isfinite(*this); }
Tensor Tensor::isclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return eagre::isclose(*this, other, rtol, atol, equal_nan);
}
bool Tensor::allclose(const Tensor& other, double rtol, double atol, bool equal_nan) const {
  return eagre::allclose(*this, other, rtol, atol, equal_nan);
}
bool Tensor::equal(const Tensor& other) const { return eagre::equal(*this, other); }
Tensor Tensor::logical_and(const Tensor& other) const { return eagre::logical_and(*this, other); }
Tensor Tensor::logical_or(const Tensor& other) const { return eagre::logical_or(*this, other); }
Tensor Tensor::logical_xor(const Tensor& other) const { return eagre::logical_xor(*this, other); }
Tensor Tensor::logical_not() const { return eagre::logical_not(*this); }
Tensor Tensor::maximum(const Tensor& other) const { return eagre::maximum(*this, other); }
Tensor Tensor::minimum(const Tensor& other) const { return eagre::minimum(*this, other); }
Tensor Tensor::clamp(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return eagre::clamp(*this, min, max);
}
Tensor Tensor::clamp(const Tensor& min, const Tensor& max) const { return eagre::clamp(*this, min, max); }
Tensor Tensor::clamp_min(Scalar min) const { return eagre::clamp_min(*this, min); }
Tensor Tensor::clamp_min(const Tensor& min) const { return eagre::clamp_min(*this, min); }
Tensor Tensor::clamp_max(Scalar max) const { return eagre::clamp_max(*this, max); }
Tensor Tensor::clamp_max(const Tensor& max) const { return eagre::clamp_max(*this, max); }
Tensor Tensor::clip(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return eagre::clip(*this, min, max);
}
Tensor Tensor::clip(const Tensor& min, const Tensor& max) const { return eagre::clip(*this, min, max); }

Tensor Tensor::where(const Tensor& condition, const Tensor& other) const {
  return eagre::where(condition, *this, other);
}
Tensor Tensor::where(const Tensor& condition, Scalar other) const {
  return eagre::where(condition, *this, other);
}

}  // namespace eagre
