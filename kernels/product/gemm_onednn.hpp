// float32 products through oneDNN, which generates code for the shape and the CPU.
#pragma once

#include "kernels/product/gemm.hpp"

namespace eagre::kernels {

/// Whether oneDNN has fast code for these strides. It is not initialised to answer.
bool suits_onednn(const Gemm<float>& product);

/// Returns false, having done nothing, if oneDNN has only its slow reference loops for this CPU.
bool onednn_gemm(const Gemm<float>& product);

}  // namespace eagre::kernels
