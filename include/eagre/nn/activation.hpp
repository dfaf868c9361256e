// The activation functions of `eagre/ops/activation.hpp`, as modules.
#pragma once

#include "eagre/nn/module.hpp"
#include "eagre/ops/activation.hpp"
#include "eagre/ops/creation.hpp"
#include "eagre/ops/math.hpp"

namespace eagre::nn {

/// `relu`.
struct ReLU final : Module<ReLU> {
  static Tensor forward(const Tensor& input) { return relu(input); }
};

/// `relu6`.
struct ReLU6 final : Module<ReLU6> {
  static Tensor forward(const Tensor& input) { return relu6(input); }
};

/// `selu`.
struct SELU final : Module<SELU> {
  static Tensor forward(const Tensor& input) { return selu(input); }
};

/// `silu`.
struct SiLU final : Module<SiLU> {
  static Tensor forward(const Tensor& input) { return silu(input); }
};

/// `mish`.
struct Mish final : Module<Mish> {
  static Tensor forward(const Tensor& input) { return mish(input); }
};

/// `sigmoid`.
struct Sigmoid final : Module<Sigmoid> {
  static Tensor forward(const Tensor& input) { return sigmoid(input); }
};

/// `log_sigmoid`.
struct LogSigmoid final : Module<LogSigmoid> {
  static Tensor forward(const Tensor& input) { return log_sigmoid(input); }
};

/// `tanh`.
struct Tanh final : Module<Tanh> {
  static Tensor forward(const Tensor& input) { return tanh(input); }
};

/// `hardsigmoid`.
struct Hardsigmoid final : Module<Hardsigmoid> {
  static Tensor forward(const Tensor& input) { return hardsigmoid(input); }
};

/// `hardswish`.
struct Hardswish final : Module<Hardswish> {
  static Tensor forward(const Tensor& input) { return hardswish(input); }
};

/// `leaky_relu`.
class LeakyReLU final : public Module<LeakyReLU> {
 public:
  explicit LeakyReLU(double negative_slope = 0.01) : negative_slope_(negative_slope) {}
  Tensor forward(const Tensor& input) const { return leaky_relu(input, negative_slope_); }

 private:
  double negative_slope_;
};

/// `elu`.
class ELU final : public Module<ELU> {
 public:
  explicit ELU(double alpha = 1) : alpha_(alpha) {}
  Tensor forward(const Tensor& input) const { return elu(input, alpha_); }

 private:
  double alpha_;
};

/// `celu`.
class CELU final : public Module<CELU> {
 public:
  explicit CELU(double alpha = 1) : alpha_(alpha) {}
  Tensor forward(const Tensor& input) const { return celu(input, alpha_); }

 private:
  double alpha_;
};

/// `gelu`.
class GELU final : public Module<GELU> {
 public:
  explicit GELU(std::string approximate = "none") : approximate_(std::move(approximate)) {}
  Tensor forward(const Tensor& input) const { return gelu(input, approximate_); }

 private:
  std::string approximate_;
};

/// `softplus`.
class Softplus final : public Module<Softplus> {
 public:
  explicit Softplus(double beta = 1, double threshold = 20) : beta_(beta), threshold_(threshold) {}
  Tensor forward(const Tensor& input) const { return softplus(input, beta_, threshold_); }

 private:
  double beta_, threshold_;
};

/// `hardtanh`.
class Hardtanh final : public Module<Hardtanh> {
 public:
  explicit Hardtanh(double min_val = -1, double max_val = 1) : min_val_(min_val), max_val_(max_val) {}
  Tensor forward(const Tensor& input) const { return hardtanh(input, min_val_, max_val_); }

 private:
  double min_val_, max_val_;
};

/// `glu`.
class GLU final : public Module<GLU> {
 public:
  explicit GLU(int64_t dim = -1) : dim_(dim) {}
  Tensor forward(const Tensor& input) const { return glu(input, dim_); }

 private:
  int64_t dim_;
};

/// `softmax`.
class Softmax final : public Module<Softmax> {
 public:
  explicit Softmax(int64_t dim) : dim_(dim) {}
  Tensor forward(const Tensor& input) const { return softmax(input, dim_); }

 private:
  int64_t dim_;
};

/// `log_softmax`.
class LogSoftmax final : public Module<LogSoftmax> {
 public:
  explicit LogSoftmax(int64_t dim) : dim_(dim) {}
  Tensor forward(const Tensor& input) const { return log_softmax(input, dim_); }

 private:
  int64_t dim_;
};

/// `prelu`, with one learnt slope or one for each channel.
struct PReLU final : Module<PReLU> {
  explicit PReLU(int64_t num_parameters = 1, double init = 0.25) : weight(full(num_parameters, init)) {}
  Tensor forward(const Tensor& input) const { return prelu(input, weight); }
  Members members() override { return {{"weight", weight}}; }

  Parameter weight;
};

}  // namespace eagre::nn
