// The gates of recurrent layers, each in one pass.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// `sigmoid(a + b)`.
Tensor sigmoid_gate(const Tensor& a, Tensor b);
/// `tanh(a + b)`.
Tensor tanh_gate(const Tensor& a, Tensor b);
/// The first of these where `is_tanh` is 0, and the second where it is 1. It takes no gradient.
Tensor mixed_gates(const Tensor& a, Tensor b, const Tensor& is_tanh);

/// `gate_a * a + gate_b * b`.
Tensor gated_sum(const Tensor& gate_a, const Tensor& a, const Tensor& gate_b, const Tensor& b);

}  // namespace eagre::ops
