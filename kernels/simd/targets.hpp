// The instruction sets that vector code is compiled for, and the choice among them at run time.
#pragma once

// Every target multiplies the build time, so only the distinct widths are kept, beside the baseline.
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (0x1FFFLL & ~(HWY_AVX3 | HWY_AVX2))
#else
#define HWY_COMPILE_ONLY_STATIC
// `Vec` needs a size that the compiler knows, so NEON serves even where -mcpu allows SVE.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
// Otherwise Highway gives its functions a target of their own under g++, which then refuses to inline them
// into the implicit constructor of a tile. Highway 1.0 has no switch for that.
#include <hwy/detect_targets.h>
#undef HWY_HAVE_RUNTIME_DISPATCH
#define HWY_HAVE_RUNTIME_DISPATCH 0
#endif

#include <cstdint>

namespace eagre::kernels {

enum class SimdLevel : uint8_t { Baseline, Avx2, Avx512 };

/// The best that the CPU has, or that `EAGRE_SIMD=baseline|avx2|avx512` allows.
SimdLevel simd_level();

/// The best of one function's versions. Those that were not compiled are null.
template <class Function>
Function best_version(Function baseline, decltype(baseline) avx2, decltype(baseline) avx512) {
  if (simd_level() >= SimdLevel::Avx512 && avx512 != nullptr) return avx512;
  return simd_level() >= SimdLevel::Avx2 && avx2 != nullptr ? avx2 : baseline;
}

}  // namespace eagre::kernels
