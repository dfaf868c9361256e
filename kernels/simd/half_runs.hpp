// Runs of 16-bit floats, for code that computes on them in float32 a tile at a time.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::kernels {

/// So many floats of each of a few operands stay in the first-level cache.
inline constexpr int64_t kWideTile = 512;

/// Here and below, `dtype` is bfloat16 or float16.
void widen(float* target, const void* source, Dtype dtype, int64_t count);
void round_to(Dtype dtype, void* target, const float* source, int64_t count);

/// The loop that converts float32 to a half, or back.
ir::ElementKernel conversion_loop(Dtype from, Dtype to);

/// A float32 loop, and which of its operands are bool instead.
struct WideLoop {
  ir::ElementKernel kernel;
  size_t inputs;
  uint32_t bool_inputs;  ///< A bit for each.
  bool gives_bool;
};

/// Runs `loop` on operands that have `dtype` in the place of float32.
void run_widened(const WideLoop& loop, Dtype dtype, void* output, const void* const* inputs, int64_t count);

}  // namespace eagre::kernels
