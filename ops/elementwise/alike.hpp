// The commonest call of all: an elementwise op on small row-major tensors of one shape and dtype, and on
// single numbers. It has nothing to check, to broadcast or to lay out, and those steps would take most of its
// time.
#pragma once

#include "core/tensor_impl.hpp"
#include "ir/primitive.hpp"

namespace eagre::ops {

/// Does what `apply` would for such a call, and otherwise returns false. The result may take over the handle
/// of a spare input.
bool try_apply_to_alike(const ir::Call& call, Tensor& result);

/// Whether an input could become a result like `model` as it is, header and all, if no one else held it.
inline bool can_inherit(const ir::Call& call, size_t input, const Tensor& model) {
  const core::TensorImpl& header = core::impl(call.inputs[input]);
  return ((call.spare >> input) & 1U) != 0 && header.rank() == core::impl(model).rank() &&
         !header.base.defined() && !header.gradient_slot;
}

}  // namespace eagre::ops
