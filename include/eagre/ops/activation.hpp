// Activation functions.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Rectifiers. `prelu` has one slope, or one per channel (dim 1).
Tensor relu(const Tensor& self);
Tensor relu6(const Tensor& self);
Tensor leaky_relu(const Tensor& self, Scalar negative_slope = 0.01);
Tensor prelu(const Tensor& self, const Tensor& weight);

/// Exponential linear units.
Tensor elu(const Tensor& self, Scalar alpha = 1);
Tensor celu(const Tensor& self, Scalar alpha = 1);
Tensor selu(const Tensor& self);

/// Smooth rectifiers. `approximate` is "none" or "tanh"; `softplus` is linear above `threshold`.
Tensor gelu(const Tensor& self, std::string_view approximate = "none");
Tensor silu(const Tensor& self);
Tensor mish(const Tensor& self);
Tensor softplus(const Tensor& self, Scalar beta = 1, Scalar threshold = 20);

/// The logistic function and its logarithm.
Tensor sigmoid(const Tensor& self);
Tensor log_sigmoid(const Tensor& self);

/// Piecewise approximations of `tanh`, `sigmoid` and `silu`.
Tensor hardtanh(const Tensor& self, Scalar min_val = -1, Scalar max_val = 1);
Tensor hardsigmoid(const Tensor& self);
Tensor hardswish(const Tensor& self);

/// The first half of `dim` times the sigmoid of the second half.
Tensor glu(const Tensor& self, int64_t dim = -1);

/// Probabilities along `dim`, or their logarithms, after a cast to `dtype` if it is given.
Tensor softmax(const Tensor& self, int64_t dim, std::optional<Dtype> dtype = {});
Tensor log_softmax(const Tensor& self, int64_t dim, std::optional<Dtype> dtype = {});

}  // namespace eagre
