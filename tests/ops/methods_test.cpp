#include <array>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using namespace testing;

namespace {

struct Unary {
  Tensor (*function)(const Tensor&);
  Tensor (Tensor::*method)() const;
  const Tensor& (Tensor::*in_place)() const = nullptr;
};

struct Binary {
  Tensor (*function)(const Tensor&, const Tensor&);
  Tensor (Tensor::*method)(const Tensor&) const;
  const Tensor& (Tensor::*in_place)(const Tensor&) const = nullptr;
};

}  // namespace

TEST_CASE("a method, and its in-place form, give what the free function gives") {
  using T = Tensor;
  const Tensor x = tensor({{0.3, 0.6}, {0.9, 0.2}});
  const std::vector<Unary> unary = {{neg, &T::neg, &T::neg_},
                                    {square, &T::square, &T::square_},
                                    {reciprocal, &T::reciprocal, &T::reciprocal_},
                                    {sign, &T::sign, &T::sign_},
                                    {rsqrt, &T::rsqrt, &T::rsqrt_},
                                    {expm1, &T::expm1, &T::expm1_},
                                    {log1p, &T::log1p, &T::log1p_},
                                    {sin, &T::sin, &T::sin_},
                                    {cos, &T::cos, &T::cos_},
                                    {erf, &T::erf, &T::erf_},
                                    {erfinv, &T::erfinv, &T::erfinv_},
                                    {floor, &T::floor, &T::floor_},
                                    {ceil, &T::ceil, &T::ceil_},
                                    {round, &T::round, &T::round_},
                                    {trunc, &T::trunc, &T::trunc_},
                                    {logical_not, &T::logical_not, &T::logical_not_},
                                    {tan, &T::tan},
                                    {lgamma, &T::lgamma},
                                    {trace, &T::trace},
                                    {inverse, &T::inverse},
                                    {nonzero, &T::nonzero}};
  for (const Unary& op : unary) {
    CAPTURE(&op - unary.data());
    CHECK(numbers((x.*op.method)()) == numbers(op.function(x)));
    if (op.in_place != nullptr) CHECK(numbers((x.clone().*op.in_place)()) == numbers(op.function(x)));
  }

  const Tensor y = tensor({{0.25, 2.0}, {0.5, -0.125}});
  const std::vector<Binary> binary = {{div, &T::div, &T::div_},
                                      {pow, &T::pow, &T::pow_},
                                      {floor_divide, &T::floor_divide, &T::floor_divide_},
                                      {remainder, &T::remainder, &T::remainder_},
                                      {fmod, &T::fmod, &T::fmod_},
                                      {clamp_min, &T::clamp_min, &T::clamp_min_},
                                      {clamp_max, &T::clamp_max, &T::clamp_max_},
                                      {atan2, &T::atan2},
                                      {lt, &T::lt},
                                      {matmul, &T::matmul},
                                      {kron, &T::kron}};
  for (const Binary& op : binary) {
    CAPTURE(&op - binary.data());
    CHECK(numbers((x.*op.method)(y)) == numbers(op.function(x, y)));
    if (op.in_place != nullptr) CHECK(numbers((x.clone().*op.in_place)(y)) == numbers(op.function(x, y)));
  }
}

TEST_CASE("the method where keeps its own tensor where the condition holds") {
  CHECK(numbers(tensor({1, 2}).where(tensor({true, false}), 0)) == Numbers{1, 0});
}

TEST_CASE("the new_ methods follow the dtype of their tensor") {
  const Tensor x = ones(1, kInt32);
  for (const Tensor& made :
       {x.new_empty(2), x.new_zeros(2), x.new_ones(2), x.new_full(2, 2.5), ones(2).type_as(x)}) {
    CHECK(made.dtype() == kInt32);
  }
  CHECK(x.new_zeros(2, kBool).dtype() == kBool);
}

TEST_CASE("operators take a number on either side") {
  const Tensor x = tensor({1, 2, 3});
  const std::vector<std::array<Tensor, 3>> comparisons = {
      {x<2, 2> x, tensor({1, 0, 0})},      {x <= 2, 2 >= x, tensor({1, 1, 0})},
      {x > 2, 2 < x, tensor({0, 0, 1})},   {x >= 2, 2 <= x, tensor({0, 1, 1})},
      {x == 2, 2 == x, tensor({0, 1, 0})}, {x != 2, 2 != x, tensor({1, 0, 1})},
      {x & 2, 2 & x, tensor({0, 2, 2})},   {x | 2, 2 | x, tensor({3, 2, 3})},
      {x ^ 2, 2 ^ x, tensor({3, 0, 1})}};
  for (const auto& [left, right, expected] : comparisons) {
    CHECK(numbers(left) == numbers(expected));
    CHECK(numbers(right) == numbers(expected));
  }
  CHECK(numbers(6 - x) == Numbers{5, 4, 3});
  CHECK(numbers(6 / x) == Numbers{6, 3, 2});
  CHECK(numbers(x % -2) == Numbers{-1, 0, -1});
  CHECK(numbers(5 % x) == Numbers{0, 1, 2});
  CHECK(numbers(5.5 % x) == Numbers{0.5, 1.5, 2.5});
  CHECK(numbers(!(x - 2)) == Numbers{0, 1, 0});
}

TEST_CASE("compound assignments write to their tensor") {
  const Tensor x = tensor({5, 6});
  CHECK(numbers(((x += 3) -= 1) *= 2) == Numbers{14, 16});
  CHECK(numbers((((x %= 9) |= 8) &= 14) ^= 1) == Numbers{13, 15});
  CHECK(numbers(x) == Numbers{13, 15});
}
