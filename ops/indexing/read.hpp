// Reading the elements that indices choose. Every op that gathers comes down to this.
#pragma once

#include "ops/indexing/selection.hpp"

namespace eagre::ops {

/// The chosen elements of `whole`, in new memory. A traced rule may call it.
Tensor read(const Selection& selection, const Tensor& whole, TensorList indices);

/// Applies an indexing primitive, whose inputs are `operands` and then `indices`.
Tensor apply_indexed(const ir::Primitive& primitive, IntArrayRef attributes,
                     std::initializer_list<const Tensor*> operands, TensorList indices);

}  // namespace eagre::ops
