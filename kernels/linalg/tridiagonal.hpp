// The two steps from a symmetric matrix to its eigenvalues. Its largest element must be near one.
#pragma once

#include <span>

#include "kernels/linalg/block.hpp"

namespace eagre::kernels {

struct Tridiagonal {
  std::span<double> diagonal, beside;
};

/// Reduces the upper triangle of the row-major `a` by Householder's reflections. Reflection `k` acts on the
/// rows after `k`. It is left as `weights[k]` and a vector that starts at `a(k, k + 1)`, with a one.
void tridiagonalise(const Tridiagonal& result, std::span<double> weights, const Block& a);

/// Leaves the ascending eigenvalues on the diagonal and, unless it is null, their vectors in the columns of
/// `vectors`. Returns false if the iteration does not converge.
bool diagonalise(const Tridiagonal& matrix, const Block* vectors);

}  // namespace eagre::kernels
