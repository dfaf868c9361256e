// The eigenvalues and eigenvectors of a diagonal matrix plus `z z^T`.
#pragma once

#include "kernels/linalg/block.hpp"

namespace eagre::kernels {

struct SecularEquation {
  /// The diagonal ascends strictly, and no element of `z` is zero.
  const double *diagonal, *z;
  int64_t size;
  /// Whether the diagonal and the eigenvalues are given by their square roots, which keeps the digits of
  /// small singular values.
  bool is_of_roots;
};

/// Writes the ascending eigenvalues, and as rows their vectors: `z[j] / (diagonal[j] - value)`, not
/// normalised. It replaces `z` with the nearby one for which those values are exact (Gu and Eisenstat), so
/// the vectors are orthogonal however close the values lie. That one is left in `exact_z`.
void solve_secular(double* values, const Block& vectors, double* exact_z, const SecularEquation& equation);

}  // namespace eagre::kernels
