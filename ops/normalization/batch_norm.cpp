// The normalisations of channels: over the batch, in each sample, or in groups.
#include "core/dispatch.hpp"
#include "eagre/autograd.hpp"
#include "eagre/ops.hpp"
#include "kernels/norm/channel_passes.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/normalization/norm.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/sum.hpp"
#include "ops/shape/shape.hpp"
#include "ops/spatial.hpp"
#include "ops/working_dtype.hpp"

namespace eagre {
namespace ops {
namespace {

// `(x - centre) * scale + shift` in one pass, with a value of each for every channel.
struct ScaleChannels final : Primitive {
  constexpr ScaleChannels() : Primitive("scale_channels", {.layout = Layout::LikeAllImages}) {}

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor x = with_dense_channels(call.inputs[0]);
    allocate_like(outputs[0], &x);
    if (x.numel() == 0) return;
    core::visit_float_or_bfloat16(name(), x.dtype(), [&]<class S>() {
      using T = core::Wide<S>;
      kernels::map_channels<S>(
          core::data<S>(outputs[0]), {x, 1},
          {core::data<S>(x), core::data<T>(row_major(call.inputs[1])),
           core::data<T>(row_major(call.inputs[2])), core::data<T>(row_major(call.inputs[3]))});
    });
  }
  void gradient(const Backward& backward) const override {
    const Tensor dy = widened(backward.dy());
    const Tensor& scale = backward.inputs[2];
    const core::DimSet others = core::first_dims(dy.dim()) & ~core::dim_bit(1);
    const auto total = [others](const Tensor& values) { return sum_dims(values, others, others); };
    if (backward.wants(0)) backward.set(0, to(dy * insert_dims(scale, others), backward.dy().dtype()));
    if (backward.wants(1)) backward.set(1, -total(dy) * scale);
    if (backward.wants(2))
      backward.set(2, total(dy * (backward.inputs[0] - insert_dims(backward.inputs[1], others))));
    if (backward.wants(3)) backward.set(3, total(dy));
  }
  bool batch(Batching& batching) const override {
    const ir::Inputs inputs = batching.call.inputs;
    if (!batching.is_mapped(1) && !batching.is_mapped(2) && !batching.is_mapped(3))
      return batching.repeat({batching.merged(0), inputs[1], inputs[2], inputs[3]});
    const core::DimSet others = core::first_dims(inputs[0].dim() + 1) & ~core::dim_bit(0) & ~core::dim_bit(2);
    const auto per_channel = [&](size_t input) { return insert_dims(batching.input(input), others); };
    return batching.finish(
        to((batching.input(0) - per_channel(1)) * per_channel(2) + per_channel(3), inputs[0].dtype()));
  }
};

struct RunningStatistics {
  const Tensor& mean;
  const Tensor& variance;
  double momentum;
};

void check_channels(std::string_view op, const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (x.dim() < 2) fail(op, "expected an input of shape [batch, channels, ...], got ", x.sizes());
  check_norm_parameter(op, "weight", weight, x.size(1), x);
  check_norm_parameter(op, "bias", bias, x.size(1), x);
}

void check_statistics(std::string_view op, const Tensor& x, const RunningStatistics& running, bool are_read) {
  check_norm_parameter(op, "running_mean", running.mean, x.size(1), x);
  check_norm_parameter(op, "running_var", running.variance, x.size(1), x);
  if (running.mean.defined() != running.variance.defined())
    fail(op, "expected both running_mean and running_var, or neither");
  if (are_read && !running.mean.defined())
    fail(op, "running_mean and running_var are needed when not training");
  if (is_tracked(running.mean) || is_tracked(running.variance))
    fail(op, "running_mean and running_var must not require a gradient");
}

Tensor normalize_with(std::string_view op, const RunningStatistics& running, const Tensor& x,
                      const Tensor& weight, const Tensor& bias, double epsilon) {
  const Dtype dtype = working_dtype(op, x.dtype());
  const Tensor unit_scale = rsqrt(to(running.variance, dtype) + epsilon);
  // The mean is copied, so that a training step may update it before this call's backward pass.
  const Tensor y = apply<ScaleChannels>({}, to(x, readable_dtype(x.dtype())), clone(to(running.mean, dtype)),
                                        weight.defined() ? unit_scale * weight : unit_scale,
                                        bias.defined() ? to(bias, dtype) : zeros_like(unit_scale));
  return to(y, x.dtype());
}

void update(const RunningStatistics& running, const Normalized& batch, int64_t population) {
  const NoGradGuard no_grad;
  const auto over_sets = [](const Tensor& values) {
    return values.size(0) == 1 ? flatten(values) : mean(values, 0);
  };
  const double unbiasing = static_cast<double>(population) / static_cast<double>(population - 1);
  running.mean.mul_(1 - running.momentum).add_(over_sets(batch.mean), running.momentum);
  running.variance.mul_(1 - running.momentum).add_(over_sets(batch.variance), running.momentum * unbiasing);
}

// Statistics are shared by the whole batch, or with `per_sample` by each sample alone.
Tensor normalize_each_channel(std::string_view op, bool per_sample, const Tensor& x, const Tensor& weight,
                              const Tensor& bias, const RunningStatistics& running, bool training,
                              double epsilon) {
  if (x.dim() == 1 && x.numel() == 0) return clone(x);
  check_channels(op, x, weight, bias);
  check_statistics(op, x, running, !training);
  if (!training) return normalize_with(op, running, x, weight, bias, epsilon);

  const kernels::NormShape shape{per_sample ? x.size(0) : 1, per_sample ? 1 : x.size(0), x.size(1), 1,
                                 core::product(x.sizes().slice(kFirstSpatialDim))};
  if (shape.population() == 1)
    fail(op, "training needs more than one value in each channel, got an input of shape ", x.sizes());
  const Normalized normalized = apply_norm(op, NormKind::Channels, shape, x, weight, bias, epsilon);
  if (running.mean.defined() && normalized.mean.defined()) update(running, normalized, shape.population());
  return normalized.result;
}

}  // namespace
}  // namespace ops

Tensor batch_norm(const Tensor& input, const Tensor& weight, const Tensor& bias, const Tensor& running_mean,
                  const Tensor& running_var, bool training, double momentum, double eps) {
  return ops::normalize_each_channel("batch_norm", false, input, weight, bias,
                                     {running_mean, running_var, momentum}, training, eps);
}

Tensor instance_norm(const Tensor& input, const Tensor& weight, const Tensor& bias,
                     const Tensor& running_mean, const Tensor& running_var, bool use_input_stats,
                     double momentum, double eps) {
  return ops::normalize_each_channel("instance_norm", true, contiguous(input), weight, bias,
                                     {running_mean, running_var, momentum}, use_input_stats, eps);
}

Tensor group_norm(const Tensor& input, int64_t num_groups, const Tensor& weight, const Tensor& bias,
                  double eps) {
  ops::check_channels("group_norm", input, weight, bias);
  if (num_groups < 1 || input.size(1) % num_groups != 0)
    fail("group_norm", "cannot divide the channels of shape ", input.sizes(), " into ", num_groups,
         " equal groups");
  const kernels::NormShape shape{input.size(0), 1, num_groups, input.size(1) / num_groups,
                                 core::product(input.sizes().slice(ops::kFirstSpatialDim))};
  return ops::apply_norm("group_norm", ops::NormKind::Channels, shape, input, weight, bias, eps).result;
}

}  // namespace eagre
