// Circular and hyperbolic functions of a `Vec`, for every input. Include it after `vector_math.hpp`.
#if defined(EAGRE_SIMD_TRIGONOMETRY) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_TRIGONOMETRY
#undef EAGRE_SIMD_TRIGONOMETRY
#else
#define EAGRE_SIMD_TRIGONOMETRY
#endif

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

// Highway reduces angles accurately up to a bound. The lanes beyond it, and NaN, go to the C library.
template <class T>
HWY_INLINE Vec<T> mend_large_angles(Vec<T> x, Vec<T> y, double (*function)(double)) {
  constexpr double kLargestAngle = 39000;
  const Mask<T> is_large = !(abs(x) <= kLargestAngle);
  if (any_lane(is_large)) [[unlikely]]
    return choose(is_large, each_lane(x, function), y);
  return y;
}

template <class T>
HWY_INLINE Vec<T> sin(Vec<T> x) {
  return mend_large_angles<T>(x, {hn::Sin(typename Vec<T>::Tag(), x.raw)},
                              [](double angle) { return std::sin(angle); });
}
template <class T>
HWY_INLINE Vec<T> cos(Vec<T> x) {
  return mend_large_angles<T>(x, {hn::Cos(typename Vec<T>::Tag(), x.raw)},
                              [](double angle) { return std::cos(angle); });
}

template <class T>
HWY_INLINE Vec<T> asin(Vec<T> x) {
  return {hn::Asin(typename Vec<T>::Tag(), x.raw)};
}
template <class T>
HWY_INLINE Vec<T> acos(Vec<T> x) {
  return {hn::Acos(typename Vec<T>::Tag(), x.raw)};
}
template <class T>
HWY_INLINE Vec<T> atan(Vec<T> x) {
  return {hn::Atan(typename Vec<T>::Tag(), x.raw)};
}

template <class T>
HWY_INLINE Vec<T> atan2(Vec<T> y, Vec<T> x) {
  const Vec<T> side = with_sign_of(Vec<T>::splat(1), x);
  // Two zeros and two infinities have no quotient.
  const Vec<T> slope = choose(abs(y) == abs(x), choose(y == 0, 0, side), abs(y) / x);
  const Vec<T> angle = atan(slope);
  return with_sign_of(choose(side < 0, angle + std::numbers::pi, angle), y);
}

// These two square the exponential of half the argument, which does not overflow before they do.
template <class T>
HWY_INLINE Vec<T> sinh(Vec<T> x) {
  const Vec<T> grown = expm1(abs(x) * 0.5);
  const Vec<T> inverse = 1 / (grown + 1);
  return with_sign_of(grown * (0.5 + 0.5 * inverse) * (grown + 1 + inverse), x);
}
template <class T>
HWY_INLINE Vec<T> cosh(Vec<T> x) {
  const Vec<T> root = exp(abs(x) * 0.5);
  const Vec<T> half = 0.5 * root * root;
  return half + 0.25 / half;
}

// Above this, one is nothing beside the argument, whose square may overflow.
inline constexpr double kHugeHyperbolic = 1e17;

template <class T>
HWY_INLINE Vec<T> asinh(Vec<T> x) {
  const Vec<T> size = abs(x);
  const Mask<T> is_huge = size > kHugeHyperbolic;
  const Vec<T> y = log1p(size + choose(is_huge, 0, x * x / (1 + sqrt(1 + x * x))));
  return with_sign_of(choose(is_huge, y + std::numbers::ln2, y), x);
}
template <class T>
HWY_INLINE Vec<T> acosh(Vec<T> x) {
  const Vec<T> excess = x - 1;
  const Mask<T> is_huge = x > kHugeHyperbolic;
  const Vec<T> y = log1p(excess + choose(is_huge, 0, sqrt(excess * (x + 1))));
  return choose(x < 1, std::numeric_limits<T>::quiet_NaN(), choose(is_huge, y + std::numbers::ln2, y));
}
template <class T>
HWY_INLINE Vec<T> atanh(Vec<T> x) {
  return with_sign_of(0.5 * log1p(2 * abs(x) / (1 - abs(x))), x);
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
