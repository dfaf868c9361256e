// The arithmetic primitives that graph rewrites match and make.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::ops {

const ir::Primitive& add_primitive();
const ir::Primitive& sub_primitive();
const ir::Primitive& mul_primitive();
const ir::Primitive& div_primitive();
const ir::Primitive& neg_primitive();

}  // namespace eagre::ops
