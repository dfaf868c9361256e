#pragma once

#include <string_view>

#include "core/dispatch.hpp"

namespace eagre::ops {

/// The dtype in which `op` computes with floating-point values: 16-bit ones are only stored as such.
inline Dtype working_dtype(std::string_view op, Dtype dtype) {
  if (!is_floating_point(dtype)) core::fail_dtype(op, dtype);
  return dtype == kFloat64 ? kFloat64 : kFloat32;
}

}  // namespace eagre::ops
