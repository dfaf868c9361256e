// Compiles the including file once for each instruction set, and gives it `Vec<T>`. Include it last:
//
//   #define EAGRE_SIMD_SOURCE "kernels/loop/this_file.cpp"
//   #include "kernels/simd/simd.hpp"
//
//   EAGRE_SIMD_BEGIN(eagre::kernels)
//   template <class T> void scale(T* values, int64_t count) { ... }
//   EAGRE_SIMD_END
//
//   #if EAGRE_SIMD_ONCE
//   ... EAGRE_SIMD_BEST(scale<float>)(values, count) ...
//   #endif
//
// It has no include guard, because each pass over the source needs it again.
#include <cstdint>
#include <cstring>
#include <limits>

#include "kernels/simd/targets.hpp"

#ifndef EAGRE_SIMD_BEGIN
#define EAGRE_SIMD_BEGIN(parent)    \
  HWY_BEFORE_NAMESPACE();           \
  namespace parent::HWY_NAMESPACE { \
  using ::eagre::kernels::HWY_NAMESPACE::Vec;
#define EAGRE_SIMD_END \
  }                    \
  HWY_AFTER_NAMESPACE();
#define EAGRE_SIMD_ONCE HWY_ONCE
/// Goes after the parameters of a lambda that handles vectors.
#define EAGRE_SIMD_LAMBDA HWY_ATTR
/// The version of a function that suits this CPU.
#define EAGRE_SIMD_BEST(function)                                                              \
  ([] {                                                                                        \
    static const auto best = ::eagre::kernels::best_version(                                   \
        &HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function)); \
    return best;                                                                               \
  }())
#endif

// Standalone, as a linter sees it, the header serves the baseline alone.
#ifdef EAGRE_SIMD_SOURCE
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE EAGRE_SIMD_SOURCE
#include <hwy/foreach_target.h>
#endif
#include <hwy/highway.h>

#include "kernels/simd/vec.hpp"
