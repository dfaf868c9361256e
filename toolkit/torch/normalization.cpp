#include "eagre_torch/nn/normalization.hpp"

#include "eagre/nn/init.hpp"

namespace torch::nn {
namespace functional {

Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const BatchNormFuncOptions& options) {
  return eagre::batch_norm(input, options.weight(), options.bias(), running_mean, running_var,
                           options.training(), options.momentum(), options.eps());
}

Tensor instance_norm(const Tensor& input, const InstanceNormFuncOptions& options) {
  return eagre::instance_norm(input, options.weight(), options.bias(), options.running_mean(),
                              options.running_var(), options.use_input_stats(), options.momentum(),
                              options.eps());
}

Tensor layer_norm(const Tensor& input, const LayerNormFuncOptions& options) {
  return eagre::layer_norm(input, options.normalized_shape(), options.weight(), options.bias(),
                           options.eps());
}

Tensor group_norm(const Tensor& input, const GroupNormFuncOptions& options) {
  return eagre::group_norm(input, options.num_groups(), options.weight(), options.bias(), options.eps());
}

Tensor local_response_norm(const Tensor& input, const LocalResponseNormOptions& options) {
  if (input.dim() < 3)
    detail::fail("local_response_norm", "expected three dims or more, got shape ", input.sizes());
  const int64_t size = options.size();
  const Tensor squares =
      eagre::constant_pad_nd(input.square().flatten(2).unsqueeze(1), {0, 0, size / 2, (size - 1) / 2});
  const Tensor means = eagre::avg_pool2d(squares, {size, 1}, 1).reshape(input.sizes());
  return input / (means * options.alpha() + options.k()).pow(options.beta());
}

Tensor normalize(const Tensor& input, const NormalizeFuncOptions& options) {
  return eagre::normalize(input, options.p(), options.dim(), options.eps());
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, const CosineSimilarityOptions& options) {
  return eagre::cosine_similarity(x1, x2, options.dim(), options.eps());
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, const PairwiseDistanceOptions& options) {
  return eagre::pairwise_distance(x1, x2, options.p(), options.eps(), options.keepdim());
}

}  // namespace functional

namespace detail {

template <class Options>
void Norm<Options>::register_affine(bool is_affine, IntArrayRef sizes) {
  weight = this->register_parameter("weight", is_affine ? eagre::ones(sizes) : Tensor());
  bias = this->register_parameter("bias", is_affine ? eagre::zeros(sizes) : Tensor());
}

template <class Options>
void Norm<Options>::reset_parameters() {
  if (weight.defined()) eagre::nn::init::ones_(weight);
  if (bias.defined()) eagre::nn::init::zeros_(bias);
}

template struct Norm<BatchNormOptions>;
template struct Norm<InstanceNormOptions>;
template struct Norm<LayerNormOptions>;
template struct Norm<GroupNormOptions>;

template <bool IsBatchNorm, size_t Dims>
void ChannelNorm<IsBatchNorm, Dims>::reset() {
  const int64_t channels = this->options.num_features();
  const bool tracks = this->options.track_running_stats();
  this->register_affine(this->options.affine(), channels);
  running_mean = this->register_buffer("running_mean", tracks ? eagre::zeros(channels) : Tensor());
  running_var = this->register_buffer("running_var", tracks ? eagre::ones(channels) : Tensor());
  num_batches_tracked =
      this->register_buffer("num_batches_tracked", tracks ? eagre::zeros({}, kInt64) : Tensor());
}

template <bool IsBatchNorm, size_t Dims>
void ChannelNorm<IsBatchNorm, Dims>::reset_running_stats() {
  if (!running_mean.defined()) return;
  running_mean.zero_();
  running_var.fill_(1);
  num_batches_tracked.zero_();
}

template <bool IsBatchNorm, size_t Dims>
void ChannelNorm<IsBatchNorm, Dims>::reset_parameters() {
  reset_running_stats();
  Norm<ChannelNormOptions<IsBatchNorm>>::reset_parameters();
}

template <bool IsBatchNorm, size_t Dims>
Tensor ChannelNorm<IsBatchNorm, Dims>::forward(const Tensor& input) const {
  const eagre::CellGuard cell = this->open_cell();
  const auto& given = this->options;
  // A 1-d batch norm may lack its spatial dim, and an instance norm its batch.
  const bool lacks_a_dim = input.dim() == Dims + 1 && (!IsBatchNorm || Dims == 1);
  if (input.dim() != Dims + 2 && !lacks_a_dim)
    fail(this->name(), "expected an input of ", Dims + 2, " dims, got shape ", input.sizes());
  const bool uses_input = this->is_training() || !given.track_running_stats();
  if constexpr (IsBatchNorm) {
    const bool counts = this->is_training() && given.track_running_stats();
    const double momentum = given.momentum() || !counts ? given.momentum().value_or(0)
                                                        : 1 / (num_batches_tracked.item<double>() + 1);
    Tensor output = eagre::batch_norm(input, this->weight, this->bias, running_mean, running_var, uses_input,
                                      momentum, given.eps());
    if (counts) num_batches_tracked.add_(1);
    return output;
  } else {
    const Tensor output =
        eagre::instance_norm(lacks_a_dim ? input.unsqueeze(0) : input, this->weight, this->bias, running_mean,
                             running_var, uses_input, given.momentum(), given.eps());
    return lacks_a_dim ? output.squeeze(0) : output;
  }
}

template struct ChannelNorm<true, 1>;
template struct ChannelNorm<true, 2>;
template struct ChannelNorm<true, 3>;
template struct ChannelNorm<false, 1>;
template struct ChannelNorm<false, 2>;
template struct ChannelNorm<false, 3>;

void LastDimsNorm::reset() { register_affine(options.elementwise_affine(), options.normalized_shape()); }

Tensor LastDimsNorm::forward(const Tensor& input) const {
  const eagre::CellGuard cell = open_cell();
  return eagre::layer_norm(input, options.normalized_shape(), weight, bias, options.eps());
}

void GroupedNorm::reset() { register_affine(options.affine(), options.num_channels()); }

Tensor GroupedNorm::forward(const Tensor& input) const {
  const eagre::CellGuard cell = open_cell();
  return eagre::group_norm(input, options.num_groups(), weight, bias, options.eps());
}

}  // namespace detail
}  // namespace torch::nn
