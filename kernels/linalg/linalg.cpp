// One file, so that the factorisations share Eigen's product kernels, which take most of its compile time.
#include "kernels/linalg/linalg.hpp"

#include "kernels/linalg/matrix_batch.hpp"
// These follow `matrix_batch.hpp`, which configures Eigen.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <Eigen/SVD>

namespace eagre::kernels {
namespace {

using Lu = Eigen::PartialPivLU<DoubleMatrix>;

DoubleMatrix single(double value) { return DoubleMatrix::Constant(1, 1, value); }

std::string name_of_matrix(const MatrixBatch& batch, int64_t index) {
  return batch.batch_rank() == 0 ? "the matrix" : core::text("matrix ", index, " of the batch");
}

}  // namespace

void solve(const Tensor& x, const Tensor& a, const Tensor& b, std::string_view op) {
  const MatrixBatch systems(a);
  systems.split([&](int64_t begin, int64_t end) {
    Lu lu;
    for (int64_t i = begin; i < end; ++i) {
      if (i == begin || systems.offset(i) != systems.offset(i - 1)) lu.compute(systems.read(i));
      if (!op.empty() && (lu.matrixLU().diagonal().array() == 0).any())
        fail(op, name_of_matrix(systems, i), " is singular");
      MatrixBatch(x).write(i, DoubleMatrix(lu.solve(MatrixBatch(b).read(i))));
    }
  });
}

void solve_triangular(const Tensor& x, const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal) {
  const MatrixBatch systems(a);
  systems.for_each([&](int64_t i) {
    DoubleMatrix triangle = systems.read(i);
    if (unit_diagonal) triangle.diagonal().setOnes();
    DoubleMatrix sides = MatrixBatch(b).read(i);
    if (upper) {
      triangle.triangularView<Eigen::Upper>().solveInPlace(sides);
    } else {
      triangle.triangularView<Eigen::Lower>().solveInPlace(sides);
    }
    MatrixBatch(x).write(i, sides);
  });
}

void determinant(const Tensor& result, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    MatrixBatch(result, input.batch_rank()).write(i, single(Lu(input.read(i)).determinant()));
  });
}

void log_determinant(const Tensor& log_magnitude, const Tensor& sign, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    const Lu lu(input.read(i));
    const auto pivots = lu.matrixLU().diagonal().array();
    const auto swaps = static_cast<double>(lu.permutationP().determinant());
    MatrixBatch(log_magnitude, input.batch_rank()).write(i, single(pivots.abs().log().sum()));
    MatrixBatch(sign, input.batch_rank()).write(i, single(swaps * pivots.sign().prod()));
  });
}

void cholesky(const Tensor& lower, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    const Eigen::LLT<DoubleMatrix> factors(input.read(i));
    if (factors.info() != Eigen::Success || factors.matrixLLT().diagonal().hasNaN()) {
      fail("linalg_cholesky", name_of_matrix(input, i), " is not positive definite");
    }
    MatrixBatch(lower).write(i, DoubleMatrix(factors.matrixL()));
  });
}

void symmetric_eigen(const Tensor& values, const Tensor& vectors, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    const Eigen::SelfAdjointEigenSolver<DoubleMatrix> solver(
        input.read(i), vectors.defined() ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
    if (solver.info() != Eigen::Success)
      fail("linalg_eigh", "no convergence on ", name_of_matrix(input, i), "; check that it is finite");
    MatrixBatch(values, input.batch_rank()).write(i, solver.eigenvalues());
    if (vectors.defined()) MatrixBatch(vectors).write(i, solver.eigenvectors());
  });
}

void qr(const Tensor& q, const Tensor& r, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    const Eigen::HouseholderQR<DoubleMatrix> factors(input.read(i));
    DoubleMatrix orthogonal = DoubleMatrix::Identity(input.rows(), MatrixBatch(q).columns());
    orthogonal.applyOnTheLeft(factors.householderQ());
    MatrixBatch(q).write(i, orthogonal);
    MatrixBatch(r).write(i, DoubleMatrix(factors.matrixQR().triangularView<Eigen::Upper>()));
  });
}

void svd(const Tensor& u, const Tensor& values, const Tensor& v_transposed, const Tensor& a) {
  const MatrixBatch input(a);
  unsigned options = 0;
  if (u.defined()) {
    const bool is_complete = MatrixBatch(u).columns() != MatrixBatch(v_transposed).rows();
    options =
        is_complete ? Eigen::ComputeFullU | Eigen::ComputeFullV : Eigen::ComputeThinU | Eigen::ComputeThinV;
  }
  input.for_each([&](int64_t i) {
    const DoubleMatrix matrix = input.read(i);
    if (!matrix.allFinite()) fail("linalg_svd", name_of_matrix(input, i), " holds NaN or an infinity");
      // Eigen 5 would rather have the options as a template argument, which would compile the solver three
      // times.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    const Eigen::BDCSVD<DoubleMatrix> factors(matrix, options);
#pragma GCC diagnostic pop
    MatrixBatch(values, input.batch_rank()).write(i, factors.singularValues());
    if (!u.defined()) return;
    MatrixBatch(u).write(i, factors.matrixU());
    MatrixBatch(v_transposed).write(i, DoubleMatrix(factors.matrixV().transpose()));
  });
}

}  // namespace eagre::kernels
