// The arithmetic primitives that graph rewrites match and make.
#pragma once

#include "kernels/fused/instruction.hpp"

namespace eagre::ops {

const ir::Primitive& add_primitive();
const ir::Primitive& sub_primitive();
const ir::Primitive& mul_primitive();
const ir::Primitive& div_primitive();
const ir::Primitive& neg_primitive();

/// Which of them `primitive` is, if any.
kernels::Arithmetic arithmetic_of(const ir::Primitive& primitive);

}  // namespace eagre::ops
