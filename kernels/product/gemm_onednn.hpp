// Large float32 products through oneDNN, which generates code for the shape and the CPU.
#pragma once

#include <string>

#include "kernels/product/gemm.hpp"

namespace eagre::kernels {

/// Whether oneDNN has fast code for these strides. It is not initialised to answer.
bool suits_onednn(const Gemm<float>& product);

void onednn_gemm(const Gemm<float>& product);

/// The name of the code that `onednn_gemm` runs.
std::string onednn_gemm_implementation(const Gemm<float>& product);

}  // namespace eagre::kernels
