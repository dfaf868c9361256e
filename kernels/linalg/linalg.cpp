// The factorisations by reflections, which are Eigen's. They share one file because they share most of its
// code.
#include "kernels/linalg/linalg.hpp"

#include "kernels/linalg/blas.hpp"
#include "kernels/linalg/matrix_batch.hpp"
#include "kernels/linalg/tridiagonal.hpp"

// These follow `blas.hpp`, which configures Eigen.
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <Eigen/SVD>

namespace eagre::kernels {
namespace {

using Eigen::MatrixXd, Eigen::VectorXd;

template <class Dense>
Block block_of(const Dense& matrix) {
  return {const_cast<double*>(matrix.data()), matrix.rows(), matrix.cols(), 1, matrix.rows()};
}

MatrixXd read(const MatrixBatch& batch, int64_t index) {
  MatrixXd matrix(batch.rows(), batch.columns());
  batch.read(index, block_of(matrix));
  return matrix;
}

void require_finite(std::string_view op, const MatrixXd& matrix, const MatrixBatch& batch, int64_t index) {
  if (!matrix.allFinite()) fail(op, batch.name(index), " holds NaN or an infinity");
}

// Brings the largest element near one by a power of two, whose exponent it returns.
int normalise(MatrixXd& matrix) {
  int exponent = 0;
  std::frexp(matrix.cwiseAbs().maxCoeff(), &exponent);
  exponent = std::clamp(exponent, -1000, 1000);
  matrix *= std::ldexp(1.0, -exponent);
  return exponent;
}

void write_parts(const std::array<Tensor, 2>& parts, int64_t batch_rank, int64_t index,
                 Eigen::MatrixXcd numbers) {
  for (size_t part = 0; part < 2; ++part) {
    auto* const first = reinterpret_cast<double*>(numbers.data()) + part;
    const MatrixXd dense =
        Eigen::Map<MatrixXd, 0, Eigen::InnerStride<2>>(first, numbers.rows(), numbers.cols());
    MatrixBatch(parts[part], batch_rank).write(index, block_of(dense));
  }
}

}  // namespace

void symmetric_eigen(const Tensor& values, const Tensor& vectors, const Tensor& a) {
  const MatrixBatch input(a);
  const int64_t size = input.rows();
  input.for_each([&](int64_t i) {
    MatrixXd matrix = read(input, i);
    matrix.triangularView<Eigen::StrictlyUpper>().setZero();
    require_finite("linalg_eigh", matrix, input, i);
    const int exponent = normalise(matrix);

    VectorXd diagonal(size), beside(size), weights(size);
    const auto span_of = [](VectorXd& vector) { return std::span(vector.data(), vector.size()); };
    const Tridiagonal reduced{span_of(diagonal), span_of(beside)};
    tridiagonalise(reduced, span_of(weights), block_of(matrix).transposed());
    MatrixXd basis(vectors.defined() ? size : 0, size);
    const Block basis_block = block_of(basis);
    if (!diagonalise(reduced, vectors.defined() ? &basis_block : nullptr))
      fail("linalg_eigh", "no convergence on ", input.name(i));

    diagonal *= std::ldexp(1.0, exponent);
    MatrixBatch(values, input.batch_rank()).write(i, block_of(diagonal));
    if (!vectors.defined()) return;
    basis.applyOnTheLeft(
        Eigen::HouseholderSequence<MatrixXd, VectorXd>(matrix, weights).setLength(size - 1).setShift(1));
    MatrixBatch(vectors).write(i, block_of(basis));
  });
}

void general_eigen(const std::array<Tensor, 2>& values, const std::array<Tensor, 2>& vectors,
                   const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    MatrixXd matrix = read(input, i);
    require_finite("linalg_eig", matrix, input, i);
    const int exponent = normalise(matrix);
    const Eigen::EigenSolver<MatrixXd> solver(matrix, vectors[0].defined());
    if (solver.info() != Eigen::Success) fail("linalg_eig", "no convergence on ", input.name(i));
    write_parts(values, input.batch_rank(), i, solver.eigenvalues() * std::ldexp(1.0, exponent));
    if (vectors[0].defined()) write_parts(vectors, input.batch_rank(), i, solver.eigenvectors());
  });
}

void qr(const Tensor& q, const Tensor& r, const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    const Eigen::HouseholderQR<MatrixXd> factors(read(input, i));
    MatrixXd orthogonal = MatrixXd::Identity(input.rows(), MatrixBatch(q).columns());
    orthogonal.applyOnTheLeft(factors.householderQ());
    MatrixBatch(q).write(i, block_of(orthogonal));
    MatrixBatch(r).write(i, block_of(MatrixXd(factors.matrixQR().triangularView<Eigen::Upper>())));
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
    const MatrixXd matrix = read(input, i);
    require_finite("linalg_svd", matrix, input, i);
    // Eigen 5 would rather have the options as a template argument, which would compile the solver three
    // times.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    const Eigen::BDCSVD<MatrixXd> factors(matrix, options);
#pragma GCC diagnostic pop
    MatrixBatch(values, input.batch_rank()).write(i, block_of(factors.singularValues()));
    if (!u.defined()) return;
    MatrixBatch(u).write(i, block_of(factors.matrixU()));
    MatrixBatch(v_transposed).write(i, block_of(factors.matrixV()).transposed());
  });
}

}  // namespace eagre::kernels
