#include "kernels/simd/half_runs.hpp"

#include <algorithm>

#include "core/memory/allocator.hpp"

#define EAGRE_SIMD_SOURCE "kernels/simd/half_runs.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_half.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

template <class To, class From>
void convert_elements(void* output, const void* const* inputs, int64_t count) {
  convert_run(static_cast<To*>(output), static_cast<const From*>(inputs[0]), count);
}

ir::ElementKernel choose_conversion(Dtype from, Dtype to) {
  if (from == kBFloat16) return &convert_elements<float, core::BFloat16>;
  if (from == kFloat16) return &convert_elements<float, core::Float16>;
  if (to == kBFloat16) return &convert_elements<core::BFloat16, float>;
  return &convert_elements<core::Float16, float>;
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

ir::ElementKernel conversion_loop(Dtype from, Dtype to) {
  return EAGRE_SIMD_BEST(choose_conversion)(from, to);
}

void widen(float* target, const void* source, Dtype dtype, int64_t count) {
  conversion_loop(dtype, kFloat32)(target, &source, count);
}

void round_to(Dtype dtype, void* target, const float* source, int64_t count) {
  const void* const input = source;
  conversion_loop(kFloat32, dtype)(target, &input, count);
}

void run_widened(const WideLoop& loop, Dtype dtype, void* output, const void* const* inputs, int64_t count) {
  constexpr size_t kMostInputs = 4;
  alignas(core::kAlignment) float tiles[kMostInputs + 1][kWideTile];
  float* const results = tiles[kMostInputs];
  for (int64_t start = 0; start < count; start += kWideTile) {
    const int64_t length = std::min(kWideTile, count - start);
    const void* operands[kMostInputs] = {};
    for (size_t i = 0; i < loop.inputs; ++i) {
      if (((loop.bool_inputs >> i) & 1U) != 0) {
        operands[i] = static_cast<const bool*>(inputs[i]) + start;
      } else {
        widen(tiles[i], static_cast<const uint16_t*>(inputs[i]) + start, dtype, length);
        operands[i] = tiles[i];
      }
    }
    if (loop.gives_bool) {
      loop.kernel(static_cast<bool*>(output) + start, operands, length);
    } else {
      loop.kernel(results, operands, length);
      round_to(dtype, static_cast<uint16_t*>(output) + start, results, length);
    }
  }
}

}  // namespace eagre::kernels
#endif
