#include "kernels/simd/targets.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "core/failure.hpp"

namespace eagre::kernels {
namespace {

SimdLevel supported_level() {
  const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) return SimdLevel::Avx512;
  return (targets & HWY_AVX2) != 0 ? SimdLevel::Avx2 : SimdLevel::Baseline;
}

SimdLevel allowed_level() {
  const char* setting = std::getenv("EAGRE_SIMD");
  const std::string_view name = setting == nullptr ? "" : setting;
  if (name.empty() || name == "avx512") return SimdLevel::Avx512;
  if (name == "avx2") return SimdLevel::Avx2;
  if (name != "baseline") fail("EAGRE_SIMD", "expected baseline, avx2 or avx512, got \"", name, "\"");
  return SimdLevel::Baseline;
}

}  // namespace

SimdLevel simd_level() {
  static const SimdLevel level = std::min(supported_level(), allowed_level());
  return level;
}

}  // namespace eagre::kernels
