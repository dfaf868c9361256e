// Running results along the lanes of row-major tensors of one shape. Floats are accumulated in float64.
#pragma once

#include "eagre/tensor.hpp"
#include "kernels/loop/lanes.hpp"

namespace eagre::kernels {

enum class Scan : uint8_t { Sum, Product, LogSumExp, ArgMax, ArgMin };

/// Runs from the start of each lane, or from its end if `reversed`. `ArgMax` and `ArgMin` write int64
/// positions, and prefer NaN and then the latest of equals.
void scan(const Tensor& output, const Tensor& input, Lanes lanes, Scan kind, bool reversed);

/// `output[i] = terms[i] + factors[i] * output[the position before i]`. The first factor is not read.
void linear_recurrence(const Tensor& output, const Tensor& factors, const Tensor& terms, Lanes lanes,
                       bool reversed);

}  // namespace eagre::kernels
