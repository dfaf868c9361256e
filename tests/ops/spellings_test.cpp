// In-place forms and aliases, each against the op that it stands for.
#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

TEST_CASE("the rarer in-place forms give what their ops give") {
  using T = Tensor;
  const Tensor x = tensor({{0.3, 0.6}, {0.9, 0.2}}), y = tensor({0.3, 0.5});
  const std::vector<std::pair<T (T::*)() const, const T& (T::*)() const>> unary{
      {&T::exp2, &T::exp2_}, {&T::log2, &T::log2_},     {&T::log10, &T::log10_},     {&T::tan, &T::tan_},
      {&T::asin, &T::asin_}, {&T::acos, &T::acos_},     {&T::atan, &T::atan_},       {&T::sinh, &T::sinh_},
      {&T::cosh, &T::cosh_}, {&T::asinh, &T::asinh_},   {&T::acosh, &T::acosh_},     {&T::atanh, &T::atanh_},
      {&T::erfc, &T::erfc_}, {&T::lgamma, &T::lgamma_}, {&T::digamma, &T::digamma_}, {&T::i0, &T::i0_},
      {&T::frac, &T::frac_}, {&T::sgn, &T::sgn_}};
  for (const auto& pair : unary) {
    CAPTURE(&pair - unary.data());
    for (const Tensor& input : {x, x + 1})
      CHECK(allclose((input.clone().*pair.second)(), (input.*pair.first)(), 0, 0, true));
  }
  const std::vector<std::pair<T (T::*)(const T&) const, const T& (T::*)(const T&) const>> binary{
      {&T::eq, &T::eq_},       {&T::ne, &T::ne_},
      {&T::lt, &T::lt_},       {&T::le, &T::le_},
      {&T::gt, &T::gt_},       {&T::ge, &T::ge_},
      {&T::xlogy, &T::xlogy_}, {&T::atan2, &T::atan2_},
      {&T::hypot, &T::hypot_}, {&T::logical_xor, &T::logical_xor_}};
  for (const auto& pair : binary) {
    CAPTURE(&pair - binary.data());
    CHECK(numbers((x.clone().*pair.second)(y)) == numbers((x.*pair.first)(y)));
  }
  CHECK(numbers(x.clone().gt_(0.5)) == Numbers{0, 1, 1, 0});
  CHECK(equal(x.clone().logit_(0.25), logit(x, 0.25)));
  CHECK(equal(x.clone().polygamma_(2), polygamma(2, x)));
  CHECK(equal(x.clone().cumprod_(1), cumprod(x, 1)));
  const Tensor batch = x.unsqueeze(0);
  CHECK(equal(batch.clone().baddbmm_(batch, batch, 2, 3), baddbmm(batch, batch, batch, 2, 3)));
  CHECK(numbers(tensor({3, -3}).bitwise_left_shift_(3).bitwise_right_shift_(4)) == Numbers{1, -2});
  CHECK(numbers(bitwise_left_shift(ones(1, kUInt8), 257)) == Numbers{0});
  CHECK(numbers(zeros({5, 2}).fill_diagonal_(1, true)) == Numbers{1, 0, 0, 1, 0, 0, 1, 0, 0, 1});
}

TEST_CASE("a scalar answers to libtorch's names") {
  const Scalar number = full({}, 2.5, kF64).item();
  CHECK((number.toDouble() == 2.5 && number.toLong() == 2 && number.toBool()));
  CHECK((number.isFloatingPoint() && !number.isIntegral(true) && Scalar(true).isIntegral(true)));
}
