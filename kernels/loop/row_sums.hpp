#pragma once

#include "eagre/tensor.hpp"

namespace eagre::kernels {

/// For each `i` in turn, adds row `sources[i]` of `table`, times `factors[i]` if they are defined, to row
/// `targets[i]` of `sums`. All are row-major, and no row is out of range.
void add_scaled_rows(const Tensor& sums, const Tensor& targets, const Tensor& table, const Tensor& sources,
                     const Tensor& factors);

/// Fills `peaks`, of the shape of such sums, with the source that brings each element its largest term: the
/// first of equals, or one that is NaN. A row without terms gets zeros, and a target beyond the last row is
/// passed by.
void find_peak_rows(const Tensor& peaks, const Tensor& targets, const Tensor& table, const Tensor& sources);

}  // namespace eagre::kernels
