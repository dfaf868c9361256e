// The commonest call of all: an elementwise op on small row-major tensors of one shape and dtype, and on
// single numbers. It has nothing to check, to broadcast or to lay out, and those steps would take most of its
// time.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::ops {

/// Does what `apply` would for such a call, and otherwise returns false. The result may take over the handle
/// of a spare input.
bool try_apply_to_alike(const ir::Call& call, Tensor& result);

}  // namespace eagre::ops
