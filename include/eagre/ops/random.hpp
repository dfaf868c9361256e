// Random tensors. Values depend on `manual_seed` and on the calls since, never on the thread count.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Uniform on [0, 1).
Tensor rand(IntArrayRef size, TensorOptions options = {});
Tensor rand_like(const Tensor& self, TensorOptions options = {});

/// Standard normal.
Tensor randn(IntArrayRef size, TensorOptions options = {});
Tensor randn_like(const Tensor& self, TensorOptions options = {});

/// Whole numbers, uniform on [low, high). They are int64 by default; `randint_like` follows `self`.
Tensor randint(int64_t high, IntArrayRef size, TensorOptions options = {});
Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options = {});
Tensor randint_like(const Tensor& self, int64_t high, TensorOptions options = {});
Tensor randint_like(const Tensor& self, int64_t low, int64_t high, TensorOptions options = {});

/// The numbers below `n` in random order.
Tensor randperm(int64_t n, TensorOptions options = {});

/// Normal with the given means and standard deviations. No gradient flows to either.
Tensor normal(const Tensor& mean, const Tensor& std);
Tensor normal(const Tensor& mean, double std = 1);
Tensor normal(double mean, const Tensor& std);
Tensor normal(double mean, double std, IntArrayRef size, TensorOptions options = {});

/// Ones with the probabilities in `self`, or with probability `p`, and zeros elsewhere.
Tensor bernoulli(const Tensor& self);
Tensor bernoulli(const Tensor& self, double p);

/// Indices drawn from each row of weights, which need not sum to one.
Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement = false);

/// Counts from Poisson distributions with the rates in `self`, and in its dtype. No gradient flows.
Tensor poisson(const Tensor& self);

/// Draws from gamma distributions of rate one, with the concentrations in `self`. The gradient is that of
/// each draw at a fixed quantile, and has no derivative of its own.
Tensor standard_gamma(const Tensor& self);

/// A softmax of `logits` with Gumbel noise, at the temperature `tau`. If `hard`, the values are one-hot and
/// the gradient is that of the soft ones.
Tensor gumbel_softmax(const Tensor& logits, double tau = 1, bool hard = false, int64_t dim = -1);

/// While training, zeroes each element with probability `p` and scales the others by `1 / (1 - p)`.
Tensor dropout(const Tensor& input, double p = 0.5, bool train = true);
/// As `dropout`, for whole channels of a `[batch, channels, ...]` input. In 1d and 3d the batch is optional.
Tensor feature_dropout(const Tensor& input, double p = 0.5, bool train = true);
Tensor dropout1d(const Tensor& input, double p = 0.5, bool train = true);
Tensor dropout2d(const Tensor& input, double p = 0.5, bool train = true);
Tensor dropout3d(const Tensor& input, double p = 0.5, bool train = true);
/// Dropout of elements, or of channels, that keeps the mean of zero and variance of one that `selu` gives.
Tensor alpha_dropout(const Tensor& input, double p = 0.5, bool train = true);
Tensor feature_alpha_dropout(const Tensor& input, double p = 0.5, bool train = true);

}  // namespace eagre
