// Any view as a function of its base, which is how history is rebuilt after an in-place write.
#pragma once

#include <array>

#include "ir/primitive.hpp"

namespace eagre::ops {

/// Where `view` lies in `base`, as four `ints` values: the sizes and strides of `base`, the sizes of `view`,
/// and its strides followed by its offset.
using Placement = std::array<Tensor, 4>;
Placement placement_of(const Tensor& view, const Tensor& base);

/// Whether `reshape` to `sizes` needs no copy.
bool is_viewable(const Tensor& x, IntArrayRef sizes);

/// Inputs: the base, then a placement. Gives the view.
const ir::Primitive& strided_read_primitive();
/// Inputs: the base, a value for the view, then a placement. Gives the base with that value written.
const ir::Primitive& strided_write_primitive();

}  // namespace eagre::ops
