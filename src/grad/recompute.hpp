#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

/// Where `forward` would write a value out of a loop only for loops of its backpropagator to read, and those
/// can compute it by arithmetic from what is kept anyway, makes them do so. That costs less than a trip
/// through memory for a large value, and less than an allocation for a small one. A function such as tanh
/// costs more.
///
/// `forward` returns a tuple whose second item is the backpropagator.
void recompute_in_backward(ir::FuncGraph& forward);

}  // namespace eagre::autodiff
