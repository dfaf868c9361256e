// Activations: their options, functions and layers.
#pragma once

#include "eagre_torch/nn/layer.hpp"

namespace torch::nn {

struct InplaceOptions {
  InplaceOptions(bool inplace = false) : inplace_(inplace) {}
  std::string describe() const { return inplace_ ? "inplace=true" : ""; }
  TORCH_ARG(bool, inplace);
};
using ReLUOptions = InplaceOptions;
using ReLU6Options = InplaceOptions;
using SELUOptions = InplaceOptions;

struct LeakyReLUOptions {
  std::string describe() const {
    return str("negative_slope=", negative_slope_, inplace_ ? ", inplace=true" : "");
  }
  TORCH_ARG(double, negative_slope) = 1e-2;
  TORCH_ARG(bool, inplace) = false;
};

struct ELUOptions {
  std::string describe() const { return str("alpha=", alpha_, inplace_ ? ", inplace=true" : ""); }
  TORCH_ARG(double, alpha) = 1;
  TORCH_ARG(bool, inplace) = false;
};
using CELUOptions = ELUOptions;

struct GELUOptions {
  TORCH_ARG(std::string, approximate) = "none";
};

struct SoftplusOptions {
  std::string describe() const { return str("beta=", beta_, ", threshold=", threshold_); }
  TORCH_ARG(double, beta) = 1;
  TORCH_ARG(double, threshold) = 20;
};

struct HardtanhOptions {
  std::string describe() const { return str("min_val=", min_val_, ", max_val=", max_val_); }
  TORCH_ARG(double, min_val) = -1;
  TORCH_ARG(double, max_val) = 1;
  TORCH_ARG(bool, inplace) = false;
};

struct ThresholdOptions {
  ThresholdOptions(double threshold, double value) : threshold_(threshold), value_(value) {}
  std::string describe() const { return str("threshold=", threshold_, ", value=", value_); }
  TORCH_ARG(double, threshold);
  TORCH_ARG(double, value);
  TORCH_ARG(bool, inplace) = false;
};

struct GLUOptions {
  GLUOptions(int64_t dim = -1) : dim_(dim) {}
  std::string describe() const { return str("dim=", dim_); }
  TORCH_ARG(int64_t, dim);
};

struct SoftmaxOptions {
  SoftmaxOptions(int64_t dim) : dim_(dim) {}
  std::string describe() const { return str("dim=", dim_); }
  TORCH_ARG(int64_t, dim);
  TORCH_ARG(optional<Dtype>, dtype);
};
using LogSoftmaxOptions = SoftmaxOptions;
using SoftminOptions = SoftmaxOptions;

struct PReLUOptions {
  std::string describe() const { return str("num_parameters=", num_parameters_); }
  TORCH_ARG(int64_t, num_parameters) = 1;
  TORCH_ARG(double, init) = 0.25;
};

namespace functional {

using ReLUFuncOptions = ReLUOptions;
using ReLU6FuncOptions = ReLU6Options;
using SELUFuncOptions = SELUOptions;
using LeakyReLUFuncOptions = LeakyReLUOptions;
using ELUFuncOptions = ELUOptions;
using CELUFuncOptions = CELUOptions;
using GELUFuncOptions = GELUOptions;
using SoftplusFuncOptions = SoftplusOptions;
using HardtanhFuncOptions = HardtanhOptions;
using ThresholdFuncOptions = ThresholdOptions;
using GLUFuncOptions = GLUOptions;
using SoftmaxFuncOptions = SoftmaxOptions;
using LogSoftmaxFuncOptions = SoftmaxOptions;
using SoftminFuncOptions = SoftmaxOptions;

struct GumbelSoftmaxFuncOptions {
  TORCH_ARG(double, tau) = 1;
  TORCH_ARG(bool, hard) = false;
  TORCH_ARG(int, dim) = -1;
};

Tensor relu(const Tensor& input, const ReLUOptions& options = {});
Tensor relu6(const Tensor& input, const ReLU6Options& options = {});
Tensor selu(const Tensor& input, const SELUOptions& options = {});
Tensor leaky_relu(const Tensor& input, const LeakyReLUOptions& options = {});
Tensor elu(const Tensor& input, const ELUOptions& options = {});
Tensor celu(const Tensor& input, const CELUOptions& options = {});
Tensor gelu(const Tensor& input, const GELUOptions& options = {});
Tensor softplus(const Tensor& input, const SoftplusOptions& options = {});
Tensor hardtanh(const Tensor& input, const HardtanhOptions& options = {});
Tensor threshold(const Tensor& input, const ThresholdOptions& options);
Tensor glu(const Tensor& input, const GLUOptions& options = {});
Tensor softmax(const Tensor& input, const SoftmaxOptions& options);
Tensor log_softmax(const Tensor& input, const SoftmaxOptions& options);
Tensor softmin(const Tensor& input, const SoftmaxOptions& options);
Tensor gumbel_softmax(const Tensor& logits, const GumbelSoftmaxFuncOptions& options = {});
Tensor logsigmoid(const Tensor& input);
Tensor softsign(const Tensor& input);
Tensor tanhshrink(const Tensor& input);
using eagre::mish, eagre::prelu, eagre::silu;

}  // namespace functional

namespace detail {

struct LearntSlope : Layer<PReLUOptions> {
  using Layer::Layer;

  void reset() override;
  Tensor forward(const Tensor& input) const;

  Tensor weight;
};

}  // namespace detail

EAGRE_TORCH_LAYER(ReLU, detail::Mapping<functional::relu, ReLUOptions>);
EAGRE_TORCH_LAYER(ReLU6, detail::Mapping<functional::relu6, ReLU6Options>);
EAGRE_TORCH_LAYER(SELU, detail::Mapping<functional::selu, SELUOptions>);
EAGRE_TORCH_LAYER(LeakyReLU, detail::Mapping<functional::leaky_relu, LeakyReLUOptions>);
EAGRE_TORCH_LAYER(ELU, detail::Mapping<functional::elu, ELUOptions>);
EAGRE_TORCH_LAYER(CELU, detail::Mapping<functional::celu, CELUOptions>);
EAGRE_TORCH_LAYER(GELU, detail::Mapping<functional::gelu, GELUOptions>);
EAGRE_TORCH_LAYER(Softplus, detail::Mapping<functional::softplus, SoftplusOptions>);
EAGRE_TORCH_LAYER(Hardtanh, detail::Mapping<functional::hardtanh, HardtanhOptions>);
EAGRE_TORCH_LAYER(Threshold, detail::Mapping<functional::threshold, ThresholdOptions>);
EAGRE_TORCH_LAYER(GLU, detail::Mapping<functional::glu, GLUOptions>);
EAGRE_TORCH_LAYER(Softmax, detail::Mapping<functional::softmax, SoftmaxOptions>);
EAGRE_TORCH_LAYER(LogSoftmax, detail::Mapping<functional::log_softmax, SoftmaxOptions>);
EAGRE_TORCH_LAYER(Softmin, detail::Mapping<functional::softmin, SoftmaxOptions>);
EAGRE_TORCH_LAYER(Softsign, detail::Mapping<functional::softsign>);
EAGRE_TORCH_LAYER(Tanhshrink, detail::Mapping<functional::tanhshrink>);
EAGRE_TORCH_LAYER(LogSigmoid, detail::Mapping<eagre::log_sigmoid>);
EAGRE_TORCH_LAYER(Sigmoid, detail::Mapping<eagre::sigmoid>);
EAGRE_TORCH_LAYER(Tanh, detail::Mapping<eagre::tanh>);
EAGRE_TORCH_LAYER(SiLU, detail::Mapping<eagre::silu>);
EAGRE_TORCH_LAYER(Mish, detail::Mapping<eagre::mish>);
EAGRE_TORCH_LAYER(PReLU, detail::LearntSlope);

}  // namespace torch::nn
