// The real Schur form of a square matrix, whose largest element must be near one.
#pragma once

#include <array>
#include <complex>

#include "kernels/linalg/block.hpp"

namespace eagre::kernels {

/// Beside elements near one this counts for nothing, and dividing by it twice does not overflow.
inline constexpr double kNegligibleElement = 1e-100;

/// Makes `a` upper triangular but for squares of two rows on its diagonal, and writes the vectors of its new
/// basis as the rows of `basis`. If that has no columns, only the diagonal and its squares are right. Both
/// are parts of `Zeros` with a row and a column to spare. Returns false if the iteration does not converge.
bool reduce_to_schur_form(const Block& a, const Block& basis);

/// The eigenvalues of the square at `row`, with the positive imaginary part first. Each is given by how far
/// it lies from the last element of the square. Of two real ones, the second is the nearer.
std::array<std::complex<double>, 2> offsets_of_values(const Block& a, int64_t row);

}  // namespace eagre::kernels
