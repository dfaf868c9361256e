// Linear algebra on the last two dims, batched over the others.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Solves `a @ x = b`, or `x @ a = b` if not `left`.
Tensor linalg_solve(const Tensor& a, const Tensor& b, bool left = true);
Tensor linalg_solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool left = true,
                               bool unitriangular = false);
/// Solves `a @ x = self`, given the Cholesky factor of `a`.
Tensor cholesky_solve(const Tensor& self, const Tensor& factor, bool upper = false);

/// The inverse.
Tensor linalg_inv(const Tensor& a);
inline Tensor inverse(const Tensor& self) { return linalg_inv(self); }
/// The determinant, or its sign and the logarithm of its magnitude.
Tensor linalg_det(const Tensor& a);
std::tuple<Tensor, Tensor> linalg_slogdet(const Tensor& a);
inline Tensor det(const Tensor& self) { return linalg_det(self); }

/// The Cholesky factor of a positive-definite matrix.
Tensor linalg_cholesky(const Tensor& a, bool upper = false);
/// Q and R. `mode` is "reduced" or "complete".
std::tuple<Tensor, Tensor> linalg_qr(const Tensor& a, std::string_view mode = "reduced");
/// Ascending eigenvalues, and eigenvectors, of a symmetric matrix given by its triangle "L" or "U".
std::tuple<Tensor, Tensor> linalg_eigh(const Tensor& a, std::string_view uplo = "L");
Tensor linalg_eigvalsh(const Tensor& a, std::string_view uplo = "L");
/// U, the descending singular values, and V transposed; or the values alone.
std::tuple<Tensor, Tensor, Tensor> linalg_svd(const Tensor& a, bool full_matrices = true);
Tensor linalg_svdvals(const Tensor& a);

/// The norm of the vectors along `dim`, or of all elements.
Tensor linalg_vector_norm(const Tensor& self, Scalar ord = 2, IntArrayRef dim = {}, bool keepdim = false);
inline Tensor norm(const Tensor& self, Scalar p = 2, IntArrayRef dim = {}, bool keepdim = false) {
  return linalg_vector_norm(self, p, dim, keepdim);
}
/// A matrix norm: "fro", "nuc", or plus or minus 1, 2 or infinity.
Tensor linalg_matrix_norm(const Tensor& self, std::string_view ord = "fro", IntArrayRef dim = {-2, -1},
                          bool keepdim = false);
Tensor linalg_matrix_norm(const Tensor& self, Scalar ord, IntArrayRef dim = {-2, -1}, bool keepdim = false);

/// The cross product of 3-vectors along `dim`.
Tensor linalg_cross(const Tensor& self, const Tensor& other, int64_t dim = -1);

}  // namespace eagre
