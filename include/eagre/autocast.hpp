// Mixed precision: products in 16 bits, over weights that stay float32.
#pragma once

#include "eagre/tensor/dtype.hpp"

namespace eagre {

/// For the rest of the enclosing block, this thread's products, convolutions and attention round their
/// float32 operands to `dtype`, add in float32, and give `dtype`. Losses compute in float32. It is meant for
/// the forward pass; a backward pass ignores it.
class AutocastGuard {
 public:
  /// `dtype` is `kBFloat16` or `kFloat16`. With `kFloat32`, or if not `enabled`, autocast is off in the
  /// block.
  explicit AutocastGuard(Dtype dtype = kBFloat16, bool enabled = true);
  AutocastGuard(const AutocastGuard&) = delete;
  AutocastGuard& operator=(const AutocastGuard&) = delete;
  ~AutocastGuard();

 private:
  Dtype previous_;
};

/// Whether this thread is inside an `AutocastGuard` that lowers.
bool is_autocast_enabled();

/// The dtype that a product of float32 tensors gives on this thread.
Dtype get_autocast_dtype();

}  // namespace eagre
