// Floating-point products in vector loops that are compiled ahead, so that a new shape costs nothing.
#pragma once

#include "kernels/product/gemm.hpp"

namespace eagre::kernels {

/// Runs on the calling thread. No size is zero.
template <class T>
void vector_gemm(const Gemm<T>& product);

}  // namespace eagre::kernels
