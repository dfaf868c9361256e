// Elementwise mathematical functions. Those with fractional results make float32 of integers.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Roots, exponentials and logarithms.
Tensor sqrt(const Tensor& self);
Tensor rsqrt(const Tensor& self);
Tensor exp(const Tensor& self);
Tensor exp2(const Tensor& self);
Tensor expm1(const Tensor& self);
Tensor log(const Tensor& self);
Tensor log2(const Tensor& self);
Tensor log10(const Tensor& self);
Tensor log1p(const Tensor& self);

/// `log(exp(self) + exp(other))` without overflow.
Tensor logaddexp(const Tensor& self, const Tensor& other);
/// `self * log(other)`, and zero where `self` is.
Tensor xlogy(const Tensor& self, const Tensor& other);
/// `log(self / (1 - self))`, after clamping to `[eps, 1 - eps]` if `eps` is given.
Tensor logit(const Tensor& self, std::optional<double> eps = {});

/// Trigonometry, in radians.
Tensor sin(const Tensor& self);
Tensor cos(const Tensor& self);
Tensor tan(const Tensor& self);
Tensor asin(const Tensor& self);
Tensor acos(const Tensor& self);
Tensor atan(const Tensor& self);
Tensor atan2(const Tensor& self, const Tensor& other);
Tensor hypot(const Tensor& self, const Tensor& other);
/// `sin(pi * self) / (pi * self)`, and one at zero.
Tensor sinc(const Tensor& self);

/// Hyperbolic functions.
Tensor sinh(const Tensor& self);
Tensor cosh(const Tensor& self);
Tensor tanh(const Tensor& self);
Tensor asinh(const Tensor& self);
Tensor acosh(const Tensor& self);
Tensor atanh(const Tensor& self);

/// The error function and the log-gamma function, with their relatives.
Tensor erf(const Tensor& self);
Tensor erfc(const Tensor& self);
Tensor erfinv(const Tensor& self);
Tensor lgamma(const Tensor& self);
Tensor digamma(const Tensor& self);
/// The `n`th derivative of `digamma`.
Tensor polygamma(int64_t n, const Tensor& self);

/// The standard normal distribution function.
Tensor special_ndtr(const Tensor& self);
/// The modified Bessel functions of the first kind, of orders zero and one.
Tensor i0(const Tensor& self);
Tensor special_i1(const Tensor& self);

/// Rounding. `round` sends halves to the even neighbour, and `frac` is `self - trunc(self)`.
Tensor floor(const Tensor& self);
Tensor ceil(const Tensor& self);
Tensor round(const Tensor& self);
Tensor trunc(const Tensor& self);
Tensor frac(const Tensor& self);

/// Replaces NaN and the infinities, by default with zero and the extremes of the dtype.
Tensor nan_to_num(const Tensor& self, std::optional<double> nan = {}, std::optional<double> posinf = {},
                  std::optional<double> neginf = {});

/// libtorch's other spelling of the special functions.
namespace special {
using eagre::digamma, eagre::erf, eagre::erfc, eagre::erfinv, eagre::exp2, eagre::expm1, eagre::i0,
    eagre::log1p, eagre::logit, eagre::polygamma, eagre::sinc, eagre::xlogy;
inline Tensor ndtr(const Tensor& self) { return special_ndtr(self); }
inline Tensor i1(const Tensor& self) { return special_i1(self); }
}  // namespace special

}  // namespace eagre
