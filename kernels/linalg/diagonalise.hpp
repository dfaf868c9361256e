// From two diagonals to one. The largest element must be near one, or all be zero.
//
// Vectors are written as the rows of square blocks. Blocks without columns ask for none, and the values are
// the same to the last bit.
#pragma once

#include "kernels/linalg/condense.hpp"

namespace eagre::kernels {

/// Leaves on its diagonal the ascending eigenvalues of a symmetric band.
void diagonalise_symmetric(const Band& band, const Block& vectors);

/// Leaves on its diagonal the descending singular values of an upper bidiagonal matrix.
void diagonalise_bidiagonal(const Band& band, const Block& left, const Block& right);

}  // namespace eagre::kernels
