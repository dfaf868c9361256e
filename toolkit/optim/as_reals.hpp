#pragma once

#include "eagre/ops/complex.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::optim {

/// A real view of `tensor`. To an optimiser, the parts of a complex number are parameters of their own.
inline Tensor as_reals(const Tensor& tensor) { return tensor.is_complex() ? view_as_real(tensor) : tensor; }

}  // namespace eagre::optim
#pragma GCC visibility pop
