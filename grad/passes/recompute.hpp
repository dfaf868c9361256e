#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

/// Where `forward` would write a value out of a loop only for loops of its backpropagator to read, and those
/// can compute it from what is kept anyway, makes them do so. For a large value, arithmetic costs less than a
/// trip through memory. For a small one, any function costs less than an allocation.
///
/// `forward` returns a tuple whose second item is the backpropagator.
void recompute_in_backward(ir::FuncGraph& forward);

}  // namespace eagre::autodiff
