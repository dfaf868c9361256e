// Eigen chooses its vector instructions when it is compiled, and has no threads of ours. So it is told to
// call a BLAS, and these few routines pass its products to Eagre's. Include this before Eigen.
#pragma once

namespace eagre::kernels::blas {

using Flag = const char*;
using Count = const int*;
using Numbers = const double*;

void dgemm_(Flag turn_a, Flag turn_b, Count rows, Count columns, Count depth, Numbers alpha, Numbers a,
            Count a_step, Numbers b, Count b_step, Numbers beta, double* c, Count c_step);
void dgemv_(Flag turn, Count rows, Count columns, Numbers alpha, Numbers a, Count a_step, Numbers x,
            Count x_step, Numbers beta, double* y, Count y_step);
void dtrmm_(Flag side, Flag triangle, Flag turn, Flag diagonal, Count rows, Count columns, Numbers alpha,
            Numbers a, Count a_step, double* b, Count b_step);
void dtrmv_(Flag triangle, Flag turn, Flag diagonal, Count size, Numbers a, Count a_step, double* x,
            Count x_step);
void daxpy_(Count size, Numbers alpha, Numbers x, Count x_step, double* y, Count y_step);

}  // namespace eagre::kernels::blas

// Eigen finds these before the global ones, which a program may take from a real BLAS.
namespace Eigen::internal {
using eagre::kernels::blas::daxpy_;
using eagre::kernels::blas::dgemm_;
using eagre::kernels::blas::dgemv_;
using eagre::kernels::blas::dtrmm_;
using eagre::kernels::blas::dtrmv_;
}  // namespace Eigen::internal

#define EIGEN_USE_BLAS
#define EIGEN_DONT_PARALLELIZE
