#pragma once

#include <string_view>

#include "core/dispatch.hpp"

namespace eagre::ops {

/// The dtype in which `op` computes with floating-point values.
inline Dtype working_dtype(std::string_view op, Dtype dtype) {
  if (!is_floating_point(dtype)) core::fail_dtype(op, dtype);
  return dtype == kFloat64 ? kFloat64 : kFloat32;
}

/// The dtype in which a kernel reads them, if it widens bfloat16 in registers but not float16.
inline Dtype readable_dtype(Dtype dtype) { return dtype == kFloat16 ? kFloat32 : dtype; }

}  // namespace eagre::ops
