#pragma once

#include "ir/primitive.hpp"

namespace eagre::ops {

/// The op of `detach`, for graph rewrites.
const ir::Primitive& stop_gradient_primitive();

}  // namespace eagre::ops
