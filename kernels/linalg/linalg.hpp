// Dense linear algebra, matrix by matrix. The results come first and have memory already. All arguments have
// the same batch dimensions and any strides, and the matrices are not empty.
#pragma once

#include <array>
#include <string_view>

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// `a @ x = b`. A singular matrix is an error of `op`, or gives non-finite values if `op` is empty.
void solve(const Tensor& x, const Tensor& a, const Tensor& b, std::string_view op);
void solve_triangular(const Tensor& x, const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal);

/// The two triangles in one matrix, and the int32 `pivots`, which are row-major and count from one.
void lu(const Tensor& factors, const Tensor& pivots, const Tensor& a);
void determinant(const Tensor& result, const Tensor& a);
void log_determinant(const Tensor& log_magnitude, const Tensor& sign, const Tensor& a);

/// Reads the lower triangle.
void cholesky(const Tensor& lower, const Tensor& a);
/// Reads the lower triangle. `vectors` may be undefined.
void symmetric_eigen(const Tensor& values, const Tensor& vectors, const Tensor& a);

/// The results come as their real and imaginary parts. Those of the vectors may both be undefined.
void general_eigen(const std::array<Tensor, 2>& values, const std::array<Tensor, 2>& vectors,
                   const Tensor& a);
/// The shapes of the factors say whether they are complete or reduced.
void qr(const Tensor& q, const Tensor& r, const Tensor& a);
/// `u` and `v_transposed` may both be undefined.
void svd(const Tensor& u, const Tensor& values, const Tensor& v_transposed, const Tensor& a);

}  // namespace eagre::kernels
