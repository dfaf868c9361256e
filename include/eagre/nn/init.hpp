// Ways to fill weights. Each works in place, with recording off, and returns its tensor.
#pragma once

#include <string_view>

#include "eagre/tensor.hpp"

namespace eagre::nn {

/// For building a model whose weights are about to be loaded. While it lives, this thread's layers and random
/// initialisers draw nothing and fill in NaN, so that a weight that is never loaded shows at once.
class SkipInitGuard {
 public:
  SkipInitGuard();
  SkipInitGuard(const SkipInitGuard&) = delete;
  SkipInitGuard& operator=(const SkipInitGuard&) = delete;
  ~SkipInitGuard();
};

}  // namespace eagre::nn

namespace eagre::nn::init {

/// The factor that keeps the variance of a signal through "linear", "conv1d" to "conv_transpose3d",
/// "sigmoid", "tanh", "relu", "leaky_relu" or "selu".
double calculate_gain(std::string_view nonlinearity, double negative_slope = 0.01);

/// One value everywhere.
Tensor constant_(const Tensor& tensor, Scalar value);
Tensor zeros_(const Tensor& tensor);
Tensor ones_(const Tensor& tensor);

/// The identity: of a matrix, or of a convolution within each group.
Tensor eye_(const Tensor& tensor);
Tensor dirac_(const Tensor& tensor, int64_t groups = 1);

/// Independent draws. `trunc_normal_` draws only from the part of the normal between `a` and `b`.
Tensor uniform_(const Tensor& tensor, double a = 0, double b = 1);
Tensor normal_(const Tensor& tensor, double mean = 0, double std = 1);
Tensor trunc_normal_(const Tensor& tensor, double mean = 0, double std = 1, double a = -2, double b = 2);

/// Draws with a variance of `gain^2 * 2 / (fan_in + fan_out)` (Glorot and Bengio, 2010).
Tensor xavier_uniform_(const Tensor& tensor, double gain = 1);
Tensor xavier_normal_(const Tensor& tensor, double gain = 1);

/// The options of `kaiming_uniform_` and `kaiming_normal_`.
struct KaimingOptions {
  double a = 0;                      ///< The negative slope of "leaky_relu".
  std::string_view mode = "fan_in";  ///< Or "fan_out".
  std::string_view nonlinearity = "leaky_relu";
};

/// Draws with a variance of `gain^2 / fan` (He et al., 2015).
Tensor kaiming_uniform_(const Tensor& tensor, KaimingOptions options = {});
Tensor kaiming_normal_(const Tensor& tensor, KaimingOptions options = {});

/// `gain` times a random matrix with orthonormal rows or columns. Dims after the first count as one.
Tensor orthogonal_(const Tensor& tensor, double gain = 1);

}  // namespace eagre::nn::init
