// What programs ask before they choose a device.
#pragma once

#include "eagre_torch/types.hpp"

namespace torch {

namespace cuda {
inline bool is_available() { return false; }
inline bool cudnn_is_available() { return false; }
inline size_t device_count() { return 0; }
/// Each seeds every GPU that there is.
inline void manual_seed(uint64_t /*seed*/) {}
inline void manual_seed_all(uint64_t /*seed*/) {}
inline void synchronize(int64_t index = -1) { Device(kCUDA, static_cast<int>(index)).require_cpu(); }
}  // namespace cuda

namespace mps {
inline bool is_available() { return false; }
}  // namespace mps

namespace xpu {
inline bool is_available() { return false; }
}  // namespace xpu

inline size_t getNumGPUs() { return 0; }
inline bool hasCUDA() { return false; }
inline bool hasMPS() { return false; }

/// Ops are not run side by side, so any limit on that is kept.
inline void set_num_interop_threads(int /*count*/) {}
inline int get_num_interop_threads() { return 1; }

/// Gives `body` the whole range at once, on the calling thread.
void parallel_for(int64_t begin, int64_t end, int64_t /*grain_size*/, const auto& body) {
  if (begin < end) body(begin, end);
}

/// Switches that concern GPUs alone, or that ask for the repeatable results that Eagre always gives.
struct Context {
  static void setBenchmarkCuDNN(bool /*on*/) {}
  static void setDeterministicCuDNN(bool /*on*/) {}
  static void setAllowTF32CuDNN(bool /*on*/) {}
  static void setAllowTF32CuBLAS(bool /*on*/) {}
  static void setAllowFP16ReductionCuBLAS(bool /*on*/) {}
  static void setUserEnabledCuDNN(bool /*on*/) {}
  static void setDeterministicAlgorithms(bool /*on*/, bool /*warn_only*/) {}
};

inline Context& globalContext() {
  static Context context;
  return context;
}

}  // namespace torch
