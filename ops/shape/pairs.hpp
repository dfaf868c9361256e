// Complex numbers as pairs of real ones, which is how ops that are linear compute with them.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::ops {

/// `view_as_complex` of a result that nothing else holds. It is no view, and so can be changed in place
/// freely.
Tensor from_pairs(const Tensor& pairs);

/// The strides of `view_as_real` of a tensor that has these.
core::Shape strides_of_pairs(IntArrayRef strides);

/// Whether the primitive of `view_as_complex` needs no copy of `pairs`, which has memory.
bool is_viewable_as_complex(const Tensor& pairs);
const ir::Primitive& as_complex_primitive();

}  // namespace eagre::ops
