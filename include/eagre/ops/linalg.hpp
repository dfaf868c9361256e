// Linear algebra on the last two dims, batched over the others.
#pragma once

#include <concepts>

#include "eagre/tensor.hpp"

namespace eagre {

/// Solves `a @ x = b`, or `x @ a = b` if not `left`.
Tensor linalg_solve(const Tensor& a, const Tensor& b, bool left = true);
Tensor linalg_solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool left = true,
                               bool unitriangular = false);
/// Solves `a @ x = self`, given the Cholesky factor of `a`.
Tensor cholesky_solve(const Tensor& self, const Tensor& factor, bool upper = false);

/// Solves `a @ x = b`, or with the adjoint of `a`, given `linalg_lu_factor(a)`.
Tensor linalg_lu_solve(const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left = true,
                       bool adjoint = false);
/// The shortest `x` that minimises `|a @ x - b|`, then the squared residuals, the rank and the singular
/// values. Those below `rcond` times the largest count as zero. `driver` only decides which of the last three
/// are empty, as in libtorch: "gelsy", the default, gives the rank, "gels" the residuals, and "gelsd" and
/// "gelss" all.
std::tuple<Tensor, Tensor, Tensor, Tensor> linalg_lstsq(const Tensor& a, const Tensor& b,
                                                        std::optional<double> rcond = {},
                                                        std::optional<std::string_view> driver = {});

/// The inverse.
Tensor linalg_inv(const Tensor& a);
inline Tensor inverse(const Tensor& self) { return linalg_inv(self); }

/// The pseudo-inverse and the rank. Singular values up to `max(atol, rtol * largest)` count as zero. If
/// neither is given, `rtol` is the dtype's epsilon times the longer side. With `hermitian`, the lower
/// triangle is read.
Tensor linalg_pinv(const Tensor& a, std::optional<double> atol, std::optional<double> rtol,
                   bool hermitian = false);
Tensor linalg_matrix_rank(const Tensor& a, std::optional<double> atol, std::optional<double> rtol,
                          bool hermitian = false);
/// The same with one tolerance, which is relative for the first and absolute for the second, as in libtorch.
template <std::same_as<bool> Flag = bool>
Tensor linalg_pinv(const Tensor& a, std::optional<double> rcond = {}, Flag hermitian = false) {
  return linalg_pinv(a, std::nullopt, rcond, hermitian);
}
template <std::same_as<bool> Flag = bool>
Tensor linalg_matrix_rank(const Tensor& a, std::optional<double> tol = {}, Flag hermitian = false) {
  return linalg_matrix_rank(a, tol, tol ? std::optional(0.0) : std::nullopt, hermitian);
}
inline Tensor pinverse(const Tensor& self, double rcond = 1e-15) { return linalg_pinv(self, rcond); }

/// A whole power of a matrix, and its exponential.
Tensor linalg_matrix_power(const Tensor& a, int64_t n);
Tensor linalg_matrix_exp(const Tensor& a);
inline Tensor matrix_power(const Tensor& self, int64_t n) { return linalg_matrix_power(self, n); }
inline Tensor matrix_exp(const Tensor& self) { return linalg_matrix_exp(self); }
/// The determinant, or its sign and the logarithm of its magnitude.
Tensor linalg_det(const Tensor& a);
std::tuple<Tensor, Tensor> linalg_slogdet(const Tensor& a);
inline Tensor det(const Tensor& self) { return linalg_det(self); }
inline std::tuple<Tensor, Tensor> slogdet(const Tensor& self) { return linalg_slogdet(self); }
/// The logarithm of the determinant, which is NaN where that is negative.
Tensor logdet(const Tensor& self);

/// P, L and U with `a = P @ L @ U`. As in libtorch on a CPU, `pivot` must be true.
std::tuple<Tensor, Tensor, Tensor> linalg_lu(const Tensor& a, bool pivot = true);
/// L and U in one matrix, and the int32 row, counted from one, with which each row was swapped in turn.
std::tuple<Tensor, Tensor> linalg_lu_factor(const Tensor& a, bool pivot = true);

/// The Cholesky factor of a positive-definite matrix.
Tensor linalg_cholesky(const Tensor& a, bool upper = false);
/// Q and R. `mode` is "reduced" or "complete".
std::tuple<Tensor, Tensor> linalg_qr(const Tensor& a, std::string_view mode = "reduced");
/// Ascending eigenvalues, and eigenvectors, of a symmetric matrix given by its triangle "L" or "U".
std::tuple<Tensor, Tensor> linalg_eigh(const Tensor& a, std::string_view uplo = "L");
Tensor linalg_eigvalsh(const Tensor& a, std::string_view uplo = "L");
/// The complex eigenvalues of a real matrix, in no set order, and its eigenvectors of length one as columns.
std::tuple<Tensor, Tensor> linalg_eig(const Tensor& a);
Tensor linalg_eigvals(const Tensor& a);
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
