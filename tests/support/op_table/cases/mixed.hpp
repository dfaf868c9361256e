// The table holds real numbers. A complex op takes its operands as parts, and gives an uneven mix of its
// result's.
#pragma once

#include <complex>

#include "support/op_table/cases/families.hpp"

namespace op_table {

using Z = std::complex<double>;

inline Tensor mixed(In z) { return eagre::real(z) + 0.6 * imag(z); }
inline double mixed(Z z) { return z.real() + 0.6 * z.imag(); }

}  // namespace op_table
