// Compound assignment to a temporary. `x[0] += 1` writes through a view, but `x[mask]` is a copy, so that
// `x[mask] += 1` would change nothing: it throws instead.
#pragma once

#include <string_view>

#include "eagre/ops/operators.hpp"

namespace eagre {

namespace detail {
/// Returns `temporary`, unless no other tensor would see a write to it.
const Tensor& seen_target(std::string_view op, const Tensor& temporary);
}  // namespace detail

/// As the forms in `eagre/ops/operators.hpp`, for a tensor or a number `b`.
template <class Operand>
const Tensor& operator+=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator+=", a) += b;
}
template <class Operand>
const Tensor& operator-=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator-=", a) -= b;
}
template <class Operand>
const Tensor& operator*=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator*=", a) *= b;
}
template <class Operand>
const Tensor& operator/=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator/=", a) /= b;
}
template <class Operand>
const Tensor& operator%=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator%=", a) %= b;
}
template <class Operand>
const Tensor& operator&=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator&=", a) &= b;
}
template <class Operand>
const Tensor& operator|=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator|=", a) |= b;
}
template <class Operand>
const Tensor& operator^=(Tensor&& a, const Operand& b) {
  return detail::seen_target("operator^=", a) ^= b;
}

}  // namespace eagre
