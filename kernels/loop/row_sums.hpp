#pragma once

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// For each `i` in turn, adds row `sources[i]` of `table`, times `factors[i]` if they are defined, to row
/// `targets[i]` of `sums`. All are row-major, and no row is out of range.
void add_scaled_rows(const Tensor& sums, const Tensor& targets, const Tensor& table, const Tensor& sources,
                     const Tensor& factors);

}  // namespace eagre::kernels
