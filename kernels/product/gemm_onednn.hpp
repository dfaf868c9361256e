// float32 and bfloat16 products through oneDNN, which generates code for the shape and the CPU.
#pragma once

#include "kernels/product/gemm.hpp"

namespace eagre::kernels {

/// Whether oneDNN has fast code for these strides and, on this CPU, for this type.
template <class T, class Result>
bool suits_onednn(const Gemm<T, Result>& product);

/// Returns false, having done nothing, if oneDNN has no kernel for this CPU but its slow reference loops.
template <class T, class Result>
bool onednn_gemm(const Gemm<T, Result>& product);

}  // namespace eagre::kernels
