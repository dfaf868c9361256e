// The eigenvalues of matrices that need not be symmetric, by Eigen.

// Threads come from the arena alone.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>

#include "kernels/linalg/linalg.hpp"
#include "kernels/linalg/matrix_batch.hpp"

namespace eagre::kernels {
namespace {

using Eigen::MatrixXd;

Block block_of(MatrixXd& matrix) { return {matrix.data(), matrix.rows(), matrix.cols(), 1, matrix.rows()}; }

void write_parts(const std::array<Tensor, 2>& parts, int64_t batch_rank, int64_t index,
                 const Eigen::MatrixXcd& numbers) {
  std::array<MatrixXd, 2> dense{numbers.real(), numbers.imag()};
  for (size_t part = 0; part < 2; ++part)
    MatrixBatch(parts[part], batch_rank).write(index, block_of(dense[part]));
}

}  // namespace

void general_eigen(const std::array<Tensor, 2>& values, const std::array<Tensor, 2>& vectors,
                   const Tensor& a) {
  const MatrixBatch input(a);
  input.for_each([&](int64_t i) {
    MatrixXd matrix(input.rows(), input.rows());
    input.read(i, block_of(matrix));
    const double unit = input.normalise_finite("linalg_eig", i, block_of(matrix).transposed());
    const Eigen::EigenSolver<MatrixXd> solver(matrix, vectors[0].defined());
    if (solver.info() != Eigen::Success) fail("linalg_eig", "no convergence on ", input.name(i));
    write_parts(values, input.batch_rank(), i, solver.eigenvalues() * unit);
    if (vectors[0].defined()) write_parts(vectors, input.batch_rank(), i, solver.eigenvectors());
  });
}

}  // namespace eagre::kernels
