// The cost model, for one core with wide vectors. It decides only which thread does what.
#pragma once

#include "core/tensor_impl.hpp"
#include "core/threads/task_graph.hpp"
#include "ir/primitive.hpp"

namespace eagre::engine {

inline constexpr core::Nanoseconds kNanosecondsPerOp = 100, kNanosecondsPerElement = 0.1F,
                                   kNanosecondsPerFlop = 0.01F;

/// `passes` is how often the arithmetic of the call is done.
inline core::Nanoseconds cost_of(const ir::Call& call, const Tensor& result, int passes = 1) {
  const int64_t flops = call.primitive.traits().elementwise ? 0 : passes * call.primitive.flops(call);
  return kNanosecondsPerOp + kNanosecondsPerElement * static_cast<float>(core::impl(result).numel) +
         kNanosecondsPerFlop * static_cast<float>(flops);
}

}  // namespace eagre::engine
