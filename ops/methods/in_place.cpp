// The in-place methods of `Tensor` that compute an op and then write its result back.
#include "ops/in_place.hpp"

#include "eagre/ops.hpp"

namespace eagre {

const Tensor& Tensor::neg_() const {
  return ops::overwrite("neg_", *this, [&] { return eagre::neg(*this); });
}
const Tensor& Tensor::div_(const Tensor& other, std::optional<std::string_view> rounding_mode) const {
  return ops::overwrite("div_", *this, [&] { return eagre::div(*this, other, rounding_mode); });
}
const Tensor& Tensor::div_(Scalar other, std::optional<std::string_view> rounding_mode) const {
  return ops::overwrite("div_", *this, [&] { return eagre::div(*this, other, rounding_mode); });
}
const Tensor& Tensor::floor_divide_(const Tensor& other) const {
  return ops::overwrite("floor_divide_", *this, [&] { return eagre::floor_divide(*this, other); });
}
const Tensor& Tensor::floor_divide_(Scalar other) const {
  return ops::overwrite("floor_divide_", *this, [&] { return eagre::floor_divide(*this, other); });
}
const Tensor& Tensor::remainder_(const Tensor& other) const {
  return ops::overwrite("remainder_", *this, [&] { return eagre::remainder(*this, other); });
}
const Tensor& Tensor::remainder_(Scalar other) const {
  return ops::overwrite("remainder_", *this, [&] { return eagre::remainder(*this, other); });
}
const Tensor& Tensor::fmod_(const Tensor& other) const {
  return ops::overwrite("fmod_", *this, [&] { return eagre::fmod(*this, other); });
}
const Tensor& Tensor::fmod_(Scalar other) const {
  return ops::overwrite("fmod_", *this, [&] { return eagre::fmod(*this, other); });
}
const Tensor& Tensor::pow_(const Tensor& exponent) const {
  return ops::overwrite("pow_", *this, [&] { return eagre::pow(*this, exponent); });
}
const Tensor& Tensor::pow_(Scalar exponent) const {
  return ops::overwrite("pow_", *this, [&] { return eagre::pow(*this, exponent); });
}
const Tensor& Tensor::square_() const {
  return ops::overwrite("square_", *this, [&] { return eagre::square(*this); });
}
const Tensor& Tensor::reciprocal_() const {
  return ops::overwrite("reciprocal_", *this, [&] { return eagre::reciprocal(*this); });
}
const Tensor& Tensor::abs_() const {
  return ops::overwrite("abs_", *this, [&] { return eagre::abs(*this); });
}
const Tensor& Tensor::sign_() const {
  return ops::overwrite("sign_", *this, [&] { return eagre::sign(*this); });
}
const Tensor& Tensor::bitwise_and_(const Tensor& other) const {
  return ops::overwrite("bitwise_and_", *this, [&] { return eagre::bitwise_and(*this, other); });
}
const Tensor& Tensor::bitwise_and_(Scalar other) const {
  return ops::overwrite("bitwise_and_", *this, [&] { return eagre::bitwise_and(*this, other); });
}
const Tensor& Tensor::bitwise_or_(const Tensor& other) const {
  return ops::overwrite("bitwise_or_", *this, [&] { return eagre::bitwise_or(*this, other); });
}
const Tensor& Tensor::bitwise_or_(Scalar other) const {
  return ops::overwrite("bitwise_or_", *this, [&] { return eagre::bitwise_or(*this, other); });
}
const Tensor& Tensor::bitwise_xor_(const Tensor& other) const {
  return ops::overwrite("bitwise_xor_", *this, [&] { return eagre::bitwise_xor(*this, other); });
}
const Tensor& Tensor::bitwise_xor_(Scalar other) const {
  return ops::overwrite("bitwise_xor_", *this, [&] { return eagre::bitwise_xor(*this, other); });
}
const Tensor& Tensor::bitwise_not_() const {
  return ops::overwrite("bitwise_not_", *this, [&] { return eagre::bitwise_not(*this); });
}
const Tensor& Tensor::logical_and_(const Tensor& other) const {
  return ops::overwrite("logical_and_", *this, [&] { return eagre::logical_and(*this, other); });
}
const Tensor& Tensor::logical_or_(const Tensor& other) const {
  return ops::overwrite("logical_or_", *this, [&] { return eagre::logical_or(*this, other); });
}
const Tensor& Tensor::logical_not_() const {
  return ops::overwrite("logical_not_", *this, [&] { return eagre::logical_not(*this); });
}
const Tensor& Tensor::expm1_() const {
  return ops::overwrite("expm1_", *this, [&] { return eagre::expm1(*this); });
}
const Tensor& Tensor::log_() const {
  return ops::overwrite("log_", *this, [&] { return eagre::log(*this); });
}
const Tensor& Tensor::log1p_() const {
  return ops::overwrite("log1p_", *this, [&] { return eagre::log1p(*this); });
}
const Tensor& Tensor::rsqrt_() const {
  return ops::overwrite("rsqrt_", *this, [&] { return eagre::rsqrt(*this); });
}
const Tensor& Tensor::sin_() const {
  return ops::overwrite("sin_", *this, [&] { return eagre::sin(*this); });
}
const Tensor& Tensor::cos_() const {
  return ops::overwrite("cos_", *this, [&] { return eagre::cos(*this); });
}
const Tensor& Tensor::erf_() const {
  return ops::overwrite("erf_", *this, [&] { return eagre::erf(*this); });
}
const Tensor& Tensor::erfinv_() const {
  return ops::overwrite("erfinv_", *this, [&] { return eagre::erfinv(*this); });
}
const Tensor& Tensor::floor_() const {
  return ops::overwrite("floor_", *this, [&] { return eagre::floor(*this); });
}
const Tensor& Tensor::ceil_() const {
  return ops::overwrite("ceil_", *this, [&] { return eagre::ceil(*this); });
}
const Tensor& Tensor::round_() const {
  return ops::overwrite("round_", *this, [&] { return eagre::round(*this); });
}
const Tensor& Tensor::trunc_() const {
  return ops::overwrite("trunc_", *this, [&] { return eagre::trunc(*this); });
}
const Tensor& Tensor::nan_to_num_(std::optional<double> nan, std::optional<double> posinf,
                                  std::optional<double> neginf) const {
  return ops::overwrite("nan_to_num_", *this, [&] { return eagre::nan_to_num(*this, nan, posinf, neginf); });
}
const Tensor& Tensor::clamp_(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return ops::overwrite("clamp_", *this, [&] { return eagre::clamp(*this, min, max); });
}
const Tensor& Tensor::clamp_(const Tensor& min, const Tensor& max) const {
  return ops::overwrite("clamp_", *this, [&] { return eagre::clamp(*this, min, max); });
}
const Tensor& Tensor::clamp_min_(Scalar min) const {
  return ops::overwrite("clamp_min_", *this, [&] { return eagre::clamp_min(*this, min); });
}
const Tensor& Tensor::clamp_min_(const Tensor& min) const {
  return ops::overwrite("clamp_min_", *this, [&] { return eagre::clamp_min(*this, min); });
}
const Tensor& Tensor::clamp_max_(Scalar max) const {
  return ops::overwrite("clamp_max_", *this, [&] { return eagre::clamp_max(*this, max); });
}
const Tensor& Tensor::clamp_max_(const Tensor& max) const {
  return ops::overwrite("clamp_max_", *this, [&] { return eagre::clamp_max(*this, max); });
}
const Tensor& Tensor::clip_(std::optional<Scalar> min, std::optional<Scalar> max) const {
  return ops::overwrite("clip_", *this, [&] { return eagre::clip(*this, min, max); });
}
const Tensor& Tensor::clip_(const Tensor& min, const Tensor& max) const {
  return ops::overwrite("clip_", *this, [&] { return eagre::clip(*this, min, max); });
}
const Tensor& Tensor::masked_fill_(const Tensor& mask, const Tensor& value) const {
  return ops::overwrite("masked_fill_", *this, [&] { return eagre::masked_fill(*this, mask, value); });
}
const Tensor& Tensor::masked_fill_(const Tensor& mask, Scalar value) const {
  return ops::overwrite("masked_fill_", *this, [&] { return eagre::masked_fill(*this, mask, value); });
}
const Tensor& Tensor::masked_scatter_(const Tensor& mask, const Tensor& source) const {
  return ops::overwrite("masked_scatter_", *this, [&] { return eagre::masked_scatter(*this, mask, source); });
}
const Tensor& Tensor::index_fill_(int64_t dim, const Tensor& index, const Tensor& value) const {
  return ops::overwrite("index_fill_", *this, [&] { return eagre::index_fill(*this, dim, index, value); });
}
const Tensor& Tensor::scatter_reduce_(int64_t dim, const Tensor& index, const Tensor& src,
                                      std::string_view reduce, bool include_self) const {
  return ops::overwrite("scatter_reduce_", *this,
                        [&] { return eagre::scatter_reduce(*this, dim, index, src, reduce, include_self); });
}
const Tensor& Tensor::tril_(int64_t diagonal) const {
  return ops::overwrite("tril_", *this, [&] { return eagre::tril(*this, diagonal); });
}
const Tensor& Tensor::triu_(int64_t diagonal) const {
  return ops::overwrite("triu_", *this, [&] { return eagre::triu(*this, diagonal); });
}
const Tensor& Tensor::cumsum_(int64_t dim, std::optional<Dtype> dtype) const {
  return ops::overwrite("cumsum_", *this, [&] { return eagre::cumsum(*this, dim, dtype); });
}
const Tensor& Tensor::addmm_(const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) const {
  return ops::overwrite("addmm_", *this, [&] { return eagre::addmm(*this, mat1, mat2, beta, alpha); });
}

}  // namespace eagre
