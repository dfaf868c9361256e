// Adding up the terms of one gradient outside a plan.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::engine {

/// Either may be absent.
Tensor add_gradients(Tensor a, Tensor b);

/// `gradient` if nothing else sees it or its memory, and otherwise a copy. Within a pass, gradients share
/// memory with each other and with the constants of plans, so this is how one goes to or comes from user
/// code.
Tensor as_private(Tensor gradient);

}  // namespace eagre::engine
