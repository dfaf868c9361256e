// Normalisation. Weights, biases and running statistics may be left undefined.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// Normalises each channel (dim 1) over the batch. Training uses the batch's statistics and updates the
/// running ones in place; otherwise the running ones are used.
Tensor batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias, const Tensor& running_mean,
                  const Tensor& running_var, bool training, double momentum = 0.1, double eps = 1e-5);
/// As `batch_norm`, with statistics of each sample.
Tensor instance_norm(const Tensor& input, const Tensor& weight = {}, const Tensor& bias = {},
                     const Tensor& running_mean = {}, const Tensor& running_var = {},
                     bool use_input_stats = true, double momentum = 0.1, double eps = 1e-5);

/// libtorch's spellings, whose last argument concerns GPUs only.
inline Tensor batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                         const Tensor& running_mean, const Tensor& running_var, bool training,
                         double momentum, double eps, bool /*cudnn_enabled*/) {
  return batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps);
}
inline Tensor instance_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                            const Tensor& running_mean, const Tensor& running_var, bool use_input_stats,
                            double momentum, double eps, bool /*cudnn_enabled*/) {
  return instance_norm(input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps);
}

/// Normalises over the last dims, whose sizes are `normalized_shape`.
Tensor layer_norm(const Tensor& input, IntArrayRef normalized_shape, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);
/// Divides by the root mean square of the last dims. `eps` defaults to the dtype's machine epsilon.
Tensor rms_norm(const Tensor& input, IntArrayRef normalized_shape, const Tensor& weight = {},
                std::optional<double> eps = {});
/// Normalises each sample over groups of channels.
Tensor group_norm(const Tensor& input, int64_t num_groups, const Tensor& weight = {}, const Tensor& bias = {},
                  double eps = 1e-5);

/// Divides by the `p`-norm along `dim`, or by `eps` if that is larger.
Tensor normalize(const Tensor& input, double p = 2, int64_t dim = 1, double eps = 1e-12);
/// The cosine of the angle between vectors along `dim`.
Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim = 1, double eps = 1e-8);
/// The `p`-norm of `x1 - x2 + eps` along the last dim.
Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p = 2, double eps = 1e-6,
                         bool keepdim = false);

}  // namespace eagre
