// Ways to fill weights.
#pragma once

#include "eagre/nn/init.hpp"
#include "eagre_torch/options.hpp"

namespace torch::nn::init {

using NonlinearityType = Choice;
using FanModeType = Choice;

using eagre::nn::init::constant_, eagre::nn::init::dirac_, eagre::nn::init::eye_, eagre::nn::init::normal_,
    eagre::nn::init::ones_, eagre::nn::init::orthogonal_, eagre::nn::init::uniform_,
    eagre::nn::init::xavier_normal_, eagre::nn::init::xavier_uniform_, eagre::nn::init::zeros_;

inline double calculate_gain(Choice nonlinearity, double negative_slope = 0.01) {
  return eagre::nn::init::calculate_gain(nonlinearity.name, negative_slope);
}
inline Tensor kaiming_uniform_(const Tensor& tensor, double a = 0, Choice mode = kFanIn,
                               Choice nonlinearity = kLeakyReLU) {
  return eagre::nn::init::kaiming_uniform_(tensor, {a, mode.name, nonlinearity.name});
}
inline Tensor kaiming_normal_(const Tensor& tensor, double a = 0, Choice mode = kFanIn,
                              Choice nonlinearity = kLeakyReLU) {
  return eagre::nn::init::kaiming_normal_(tensor, {a, mode.name, nonlinearity.name});
}

/// How many inputs and how many outputs each element of a weight is connected to.
inline std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& weight) {
  if (weight.dim() < 2)
    torch::detail::fail("init", "a fan needs two dims or more, got shape ", weight.sizes());
  int64_t window = 1;
  for (const int64_t size : weight.sizes().slice(2)) window *= size;
  return {weight.size(1) * window, weight.size(0) * window};
}

}  // namespace torch::nn::init
