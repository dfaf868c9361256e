// The activations, and the dropouts.
#include "eagre_torch/nn/activation.hpp"

#include "eagre_torch/nn/dropout.hpp"
#include "eagre_torch/spellings.hpp"

namespace torch::nn {
namespace {

// Returns `op(input, arguments...)`, which is first written to `input` if `in_place`.
Tensor run(bool in_place, auto op, const Tensor& input, auto... arguments) {
  if (!in_place) return op(input, arguments...);
  // The gradient may need the values that are about to be overwritten.
  return input.copy_(op(input.requires_grad() ? input.clone() : input, arguments...));
}

}  // namespace

void detail::LearntSlope::reset() {
  weight = register_parameter("weight", eagre::full(options.num_parameters(), options.init()));
}

Tensor detail::LearntSlope::forward(const Tensor& input) const {
  const eagre::CellGuard cell = open_cell();
  return eagre::prelu(input, weight);
}

Tensor detail::drop(Tensor (*op)(const Tensor&, double, bool), const Tensor& input, double p, bool training,
                    bool in_place) {
  return run(in_place && training, op, input, p, training);
}

namespace functional {

Tensor relu(const Tensor& input, const ReLUOptions& options) {
  return options.inplace() ? input.relu_() : eagre::relu(input);
}
Tensor relu6(const Tensor& input, const ReLU6Options& options) {
  return run(options.inplace(), eagre::relu6, input);
}
Tensor selu(const Tensor& input, const SELUOptions& options) {
  return run(options.inplace(), eagre::selu, input);
}
Tensor leaky_relu(const Tensor& input, const LeakyReLUOptions& options) {
  return run(options.inplace(), eagre::leaky_relu, input, options.negative_slope());
}
Tensor elu(const Tensor& input, const ELUOptions& options) {
  return run(options.inplace(), eagre::elu, input, options.alpha());
}
Tensor celu(const Tensor& input, const CELUOptions& options) {
  return run(options.inplace(), eagre::celu, input, options.alpha());
}
Tensor hardtanh(const Tensor& input, const HardtanhOptions& options) {
  return run(options.inplace(), eagre::hardtanh, input, options.min_val(), options.max_val());
}
Tensor threshold(const Tensor& input, const ThresholdOptions& options) {
  return run(options.inplace(), torch::threshold, input, options.threshold(), options.value());
}

Tensor gelu(const Tensor& input, const GELUOptions& options) {
  return eagre::gelu(input, options.approximate());
}
Tensor softplus(const Tensor& input, const SoftplusOptions& options) {
  return eagre::softplus(input, options.beta(), options.threshold());
}
Tensor glu(const Tensor& input, const GLUOptions& options) { return eagre::glu(input, options.dim()); }
Tensor logsigmoid(const Tensor& input) { return eagre::log_sigmoid(input); }
Tensor softsign(const Tensor& input) { return input / (input.abs() + 1); }
Tensor tanhshrink(const Tensor& input) { return input - input.tanh(); }

Tensor softmax(const Tensor& input, const SoftmaxOptions& options) {
  return input.softmax(options.dim(), options.dtype());
}
Tensor log_softmax(const Tensor& input, const SoftmaxOptions& options) {
  return input.log_softmax(options.dim(), options.dtype());
}
Tensor softmin(const Tensor& input, const SoftmaxOptions& options) { return softmax(-input, options); }
Tensor gumbel_softmax(const Tensor& logits, const GumbelSoftmaxFuncOptions& options) {
  return eagre::gumbel_softmax(logits, options.tau(), options.hard(), options.dim());
}

Tensor dropout(const Tensor& input, const DropoutFuncOptions& options) {
  return detail::drop(eagre::dropout, input, options.p(), options.training(), options.inplace());
}
Tensor dropout2d(const Tensor& input, const DropoutFuncOptions& options) {
  return detail::drop(eagre::dropout2d, input, options.p(), options.training(), options.inplace());
}
Tensor dropout3d(const Tensor& input, const DropoutFuncOptions& options) {
  return detail::drop(eagre::dropout3d, input, options.p(), options.training(), options.inplace());
}
Tensor alpha_dropout(const Tensor& input, const AlphaDropoutFuncOptions& options) {
  return detail::drop(eagre::alpha_dropout, input, options.p(), options.training(), options.inplace());
}
Tensor feature_alpha_dropout(const Tensor& input, const AlphaDropoutFuncOptions& options) {
  return detail::drop(eagre::feature_alpha_dropout, input, options.p(), options.training(),
                      options.inplace());
}

}  // namespace functional
}  // namespace torch::nn
