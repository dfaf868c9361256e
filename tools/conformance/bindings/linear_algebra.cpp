#include "conformance/bindings/bindings.hpp"

namespace conformance {
namespace {

void bind_products(OpTable& table) {
  table.bind<eagre::matmul>("matmul", "self other");
  table.bind<eagre::kron>("kron", "self other");
  table.bind<eagre::linear>("linear", "input weight bias");
  table.bind<eagre::mm>("mm", "self mat2");
  table.bind<eagre::bmm>("bmm", "self mat2");
  table.bind<eagre::mv>("mv", "self vec");
  table.bind<eagre::dot>("dot", "self tensor");
  table.bind<eagre::vdot>("vdot", "self other");
  table.bind<eagre::outer>("outer", "self vec2");
  table.bind<eagre::addmm>("addmm", "self mat1 mat2 beta alpha");
  table.bind<eagre::baddbmm>("baddbmm", "self batch1 batch2 beta alpha");
  table.bind<eagre::einsum>("einsum", "equation tensors");
  table.bind<eagre::tensordot>("tensordot", "self other dims_self dims_other");
  table.bind<eagre::cdist>("cdist", "x1 x2 p");
  table.bind<eagre::trace>("trace", "self");
  table.bind<eagre::linalg_cross>("linalg_cross", "self other dim");
}

void bind_solvers(OpTable& table) {
  table.bind<eagre::linalg_solve>("linalg_solve", "A B left");
  table.bind<eagre::linalg_solve_triangular>("linalg_solve_triangular", "self B upper left unitriangular");
  table.bind<eagre::cholesky_solve>("cholesky_solve", "self input2 upper");
  table.bind<eagre::linalg_inv>("linalg_inv", "A");
  table.bind<eagre::linalg_det>("linalg_det", "A");
  table.bind<eagre::linalg_slogdet>("linalg_slogdet", "A");
  table.bind<eagre::linalg_svdvals>("linalg_svdvals", "A");
  table.bind<eagre::linalg_cholesky>("linalg_cholesky", "self upper");
  table.bind<eagre::linalg_qr>("linalg_qr", "A mode");
  table.bind<eagre::linalg_eigh>("linalg_eigh", "self UPLO");
  table.bind<eagre::linalg_eigvalsh>("linalg_eigvalsh", "self UPLO");
  table.bind<eagre::linalg_svd>("linalg_svd", "A full_matrices");
  table.bind<eagre::logdet>("logdet", "self");
  table.bind<eagre::linalg_lu>("linalg_lu", "A pivot");
  table.bind<eagre::linalg_lu_factor>("linalg_lu_factor", "A pivot");
  table.bind<eagre::linalg_lu_solve>("linalg_lu_solve", "LU pivots B left adjoint");
  table.bind<eagre::linalg_lstsq>("linalg_lstsq", "self b rcond driver");
  table.bind<eagre::linalg_eig>("linalg_eig", "self");
  table.bind<eagre::linalg_eigvals>("linalg_eigvals", "self");
  table.bind<eagre::linalg_matrix_exp>("matrix_exp", "self");
  table.bind<eagre::linalg_matrix_power>("linalg_matrix_power", "self n");
  using Tolerance = std::optional<double>;
  table.bind<Tensor(In, Tolerance, Tolerance, bool), eagre::linalg_pinv>("linalg_pinv",
                                                                         "self atol rtol hermitian");
  table.bind<Tensor(In, Tolerance, Tolerance, bool), eagre::linalg_matrix_rank>("linalg_matrix_rank",
                                                                                "self atol rtol hermitian");
  table.bind<eagre::linalg_vector_norm>("linalg_vector_norm", "self ord dim keepdim");
  table.bind<Tensor(In, Scalar, IntArrayRef, bool), eagre::linalg_matrix_norm>("linalg_matrix_norm",
                                                                               "self ord dim keepdim");
  table.bind<Tensor(In, std::string_view, IntArrayRef, bool), eagre::linalg_matrix_norm>(
      "linalg_matrix_norm", "self ord dim keepdim");
}

}  // namespace

void bind_linear_algebra(OpTable& table) {
  bind_products(table);
  bind_solvers(table);
}

}  // namespace conformance
