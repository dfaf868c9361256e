// A layer takes its first weights, and the checks of its options, from Eagre's layer of the same name.
#pragma once

#include "eagre/nn/module_base.hpp"
#include "eagre_torch/nn/layer.hpp"

namespace torch::nn::detail {

/// Registers the `weight` and `bias` of `fresh` as those of `layer`.
void adopt_weights(auto& layer, const auto& fresh) {
  layer.weight = layer.register_parameter("weight", fresh.weight);
  layer.bias = layer.register_parameter("bias", fresh.bias);
}

/// Gives the parameters of `layer` the values that those of `fresh` have.
inline void refill(const Module& layer, const eagre::nn::ModuleBase& fresh) {
  const NoGradGuard no_grad;
  const auto parameters = layer.named_parameters();
  for (const auto& [name, value] : fresh.named_parameters()) parameters[name].copy_(value);
}

/// Makes a wrapped layer use `tensor`, which the program may have assigned.
inline void follow(Tensor& wrapped, const Tensor& tensor) {
  if (!wrapped.is_same(tensor)) wrapped = tensor;
}

}  // namespace torch::nn::detail
