#include "eagre/nn/normalization.hpp"

#include "eagre/ops/normalization.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {
namespace {

template <class Norm, class Options>
void set_up_channels(Norm& layer, int64_t channels, const Options& options) {
  at_least(0, layer.type_name(), "num_features", channels);
  if (options.affine) {
    layer.weight = Parameter(ones(channels));
    layer.bias = Parameter(zeros(channels));
  }
  if (options.track_running_stats) {
    layer.running_mean = zeros(channels);
    layer.running_var = ones(channels);
    layer.num_batches_tracked = zeros({}, kInt64);
  }
}

Members channel_members(ChannelTensors& layer) {
  return {{"weight", layer.weight},
          {"bias", layer.bias},
          {"running_mean", layer.running_mean},
          {"running_var", layer.running_var},
          {"num_batches_tracked", layer.num_batches_tracked}};
}

}  // namespace

template <size_t Dims>
BatchNorm<Dims>::BatchNorm(int64_t num_features, BatchNormOptions options)
    : num_features_(num_features), options_(options) {
  set_up_channels(*this, num_features, options);
}

template <size_t Dims>
Tensor BatchNorm<Dims>::forward(const Tensor& input) const {
  if (input.dim() != Dims + 2 && (Dims != 1 || input.dim() != 2))
    fail(type_name(), "expected an input of ", Dims == 1 ? "2 or " : "", Dims + 2, " dims, got shape ",
         input.sizes());
  const bool updates_statistics = this->is_training() && num_batches_tracked.defined();
  // A plain average is taken in ops, since a trace cannot read the count.
  const bool averages = updates_statistics && !options_.momentum;
  const Tensor mean = averages ? running_mean.clone() : Tensor(running_mean);
  const Tensor variance = averages ? running_var.clone() : Tensor(running_var);
  Tensor output = batch_norm(input, weight, bias, mean, variance, this->is_training() || !mean.defined(),
                             options_.momentum.value_or(1), options_.eps);
  if (updates_statistics) num_batches_tracked.add_(1);
  if (averages) {
    const Tensor share = num_batches_tracked.to(mean.dtype()).reciprocal();
    running_mean.lerp_(mean, share);
    running_var.lerp_(variance, share);
  }
  return output;
}

template <size_t Dims>
Members BatchNorm<Dims>::members() {
  return channel_members(*this);
}

template <size_t Dims>
std::string BatchNorm<Dims>::type_name() const {
  return core::text("BatchNorm", Dims, "d");
}

template <size_t Dims>
std::string BatchNorm<Dims>::extra_repr() const {
  return core::text(num_features_, ", eps=", options_.eps);
}

template <size_t Dims>
InstanceNorm<Dims>::InstanceNorm(int64_t num_features, InstanceNormOptions options)
    : num_features_(num_features), options_(options) {
  set_up_channels(*this, num_features, options);
}

template <size_t Dims>
Tensor InstanceNorm<Dims>::forward(const Tensor& input) const {
  if (input.dim() == Dims + 1) return forward(input.unsqueeze(0)).squeeze(0);
  if (input.dim() != Dims + 2)
    fail(type_name(), "expected an input of ", Dims + 1, " or ", Dims + 2, " dims, got shape ",
         input.sizes());
  return instance_norm(input, weight, bias, running_mean, running_var,
                       this->is_training() || !running_mean.defined(), options_.momentum, options_.eps);
}

template <size_t Dims>
Members InstanceNorm<Dims>::members() {
  return channel_members(*this);
}

template <size_t Dims>
std::string InstanceNorm<Dims>::type_name() const {
  return core::text("InstanceNorm", Dims, "d");
}

template <size_t Dims>
std::string InstanceNorm<Dims>::extra_repr() const {
  return core::text(num_features_, ", eps=", options_.eps);
}

template class BatchNorm<1>;
template class BatchNorm<2>;
template class BatchNorm<3>;
template class InstanceNorm<1>;
template class InstanceNorm<2>;
template class InstanceNorm<3>;

LayerNorm::LayerNorm(IntArrayRef normalized_shape, LayerNormOptions options)
    : shape_(normalized_shape.vec()), eps_(options.eps) {
  if (options.elementwise_affine) weight = Parameter(ones(shape_));
  if (options.elementwise_affine && options.bias) bias = Parameter(zeros(shape_));
}

Tensor LayerNorm::forward(const Tensor& input) const { return layer_norm(input, shape_, weight, bias, eps_); }
std::string LayerNorm::extra_repr() const { return core::text(IntArrayRef(shape_), ", eps=", eps_); }

RMSNorm::RMSNorm(IntArrayRef normalized_shape, RMSNormOptions options)
    : shape_(normalized_shape.vec()), eps_(options.eps) {
  if (options.elementwise_affine) weight = Parameter(ones(shape_));
}

Tensor RMSNorm::forward(const Tensor& input) const { return rms_norm(input, shape_, weight, eps_); }
std::string RMSNorm::extra_repr() const { return core::text(IntArrayRef(shape_)); }

GroupNorm::GroupNorm(int64_t num_groups, int64_t num_channels, GroupNormOptions options)
    : num_groups_(at_least(1, "GroupNorm", "num_groups", num_groups)),
      num_channels_(num_channels),
      eps_(options.eps) {
  if (num_channels % num_groups != 0)
    fail("GroupNorm", "cannot divide ", num_channels, " channels into ", num_groups, " groups");
  if (!options.affine) return;
  weight = Parameter(ones(num_channels));
  bias = Parameter(zeros(num_channels));
}

Tensor GroupNorm::forward(const Tensor& input) const {
  return group_norm(input, num_groups_, weight, bias, eps_);
}
std::string GroupNorm::extra_repr() const {
  return core::text(num_groups_, ", ", num_channels_, ", eps=", eps_);
}

}  // namespace eagre::nn
