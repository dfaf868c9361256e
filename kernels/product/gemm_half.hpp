// Products of 16-bit floats on a CPU that cannot multiply them: `gemm_vector.hpp`, with factors that are
// widened a panel at a time or in registers, and never as a whole.
#pragma once

#include "kernels/product/gemm_vector.hpp"

namespace eagre::kernels {

/// Runs on the calling thread. No size is zero. The optional `panels` hold `product.right`, and change no
/// bit.
template <core::Half T, class Result>
void half_gemm(const Gemm<T, Result>& product, Panels<float> panels);

template <core::Half T>
void pack_wide_panels(float* panels, Matrix<const T> right, int64_t depth, int64_t columns);

/// In these two, the target has a column stride of one, and so has a source of floats.
template <core::Half T>
void widen_matrix(Matrix<float> target, Matrix<const T> source, int64_t rows, int64_t columns);
template <core::Half T>
void round_matrix(Matrix<T> target, Matrix<const float> source, int64_t rows, int64_t columns);

}  // namespace eagre::kernels
