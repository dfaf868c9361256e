// Elementary functions of a `Vec`, right for every input, NaN and the infinities included.
// Include it after `simd.hpp`.
#if defined(EAGRE_SIMD_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_MATH
#undef EAGRE_SIMD_MATH
#else
#define EAGRE_SIMD_MATH
#endif

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

template <class T>
HWY_INLINE Vec<T> exp(Vec<T> x) {
  constexpr double kOverflow = sizeof(T) == 4 ? 88.72283 : 709.782712893384;
  const Vec<T> y{hn::Exp(typename Vec<T>::Tag(), x.raw)};
  return choose(x <= kOverflow, y, x + std::numeric_limits<double>::infinity());
}

template <class T>
HWY_INLINE Vec<T> tanh(Vec<T> x) {
  return choose(is_nan(x), x, Vec<T>{hn::Tanh(typename Vec<T>::Tag(), x.raw)});
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
