#include "ops/normalization/norm.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/working_dtype.hpp"

namespace eagre::ops {
namespace {

using kernels::NormShape;
using PackedShape = std::array<int64_t, sizeof(NormShape) / sizeof(int64_t)>;

// Both primitives take these inputs first, and their `NormKind` as the one attribute.
enum Input : uint8_t { kX, kWeight, kShape, kEpsilon, kBias, kMean, kVariance };
constexpr Input kDy = kBias;

NormShape unpack(const Tensor& shape) {
  const IntArrayRef sizes = core::ints_of(shape);
  return {sizes[0], sizes[1], sizes[2], sizes[3], sizes[4]};
}

bool has_kind(IntArrayRef attributes, NormKind kind) { return attributes[0] == static_cast<int64_t>(kind); }

Tensor optional_row_major(const Tensor& tensor) { return tensor.defined() ? row_major(tensor) : tensor; }

kernels::Norm kernel_arguments(const Call& call, const Tensor& mean, const Tensor& variance) {
  const Tensor& x = call.inputs[kX];
  return {.shape = unpack(call.inputs[kShape]),
          .subtracts_mean = !has_kind(call.attributes, NormKind::RowsAboutZero),
          .epsilon = *core::data<double>(call.inputs[kEpsilon]),
          .x = has_kind(call.attributes, NormKind::Channels) ? with_dense_channels(x) : row_major(x),
          .weight = optional_row_major(call.inputs[kWeight]),
          .mean = row_major(mean),
          .variance = row_major(variance)};
}

// Whether the float32 kernels, which take up to the third power of a deviation, have left their range.
bool needs_float64(const kernels::Norm& norm) {
  constexpr double kWidestVariance = 0x1p64;
  if (norm.variance.dtype() != kFloat32) return false;
  return !std::ranges::all_of(
      std::span(core::data<float>(norm.variance), norm.variance.numel()), [&](double variance) {
        return variance < kWidestVariance && variance + norm.epsilon > 1 / kWidestVariance;
      });
}

Tensor in_float64(const Tensor& tensor) { return tensor.defined() ? to(tensor, kFloat64) : tensor; }

std::array<Tensor, 3> normalize_in_float64(const Call& call, const Tensor& bias);

// Normalisation in ordinary ops, on tensors viewed as a `NormShape`.
class Composed {
 public:
  Composed(const Tensor& x, const Tensor& epsilon, bool subtracts_mean) : subtracts_mean_(subtracts_mean) {
    const Tensor deviation = centred(x);
    scale = rsqrt(average(deviation * deviation) + epsilon);
    normal = deviation * scale;
  }

  static Tensor average(const Tensor& values) { return mean(values, {1, 3, 4}, true); }
  /// The product with the Jacobian of `normal`, which is symmetric.
  Tensor derivative(const Tensor& direction) const {
    return (centred(direction) - normal * average(direction * normal)) * scale;
  }

  Tensor scale;
  Tensor normal;

 private:
  Tensor centred(const Tensor& values) const { return subtracts_mean_ ? values - average(values) : values; }

  bool subtracts_mean_;
};

void add_term(Tensor& sum, const Tensor& term) { sum = sum.defined() ? sum + term : term; }

// A batch of calls as one call with more sets. The kernels take one weight for all sets, so this also views
// values as [batch, sets, samples, channels, inner], where a weight for each sample can be applied.
class StackedSets {
 public:
  explicit StackedSets(const Batching& batching)
      : batching_(batching), sample_(unpack(batching.call.inputs[kShape])), x_(batching.merged(kX)) {}

  const Tensor& x() const { return x_; }
  Tensor shape() const {
    return core::ints(
        {batching_.size * sample_.sets, sample_.samples, sample_.groups, sample_.width, sample_.inner});
  }
  std::array<Tensor, 3> normalize(const Tensor& weight, const Tensor& bias) const;

  Tensor by_channel(const Tensor& values) const {
    return reshape(values,
                   {batching_.size, sample_.sets, sample_.samples, sample_.channels(), sample_.inner});
  }
  Tensor parameter(Input input) const {
    return reshape(batching_.input(input), {batching_.size, 1, 1, sample_.channels(), 1});
  }
  Tensor weighted(const Tensor& values) const {
    return batching_.call.inputs[kWeight].defined() ? values * parameter(kWeight) : values;
  }

 private:
  const Batching& batching_;
  NormShape sample_;
  Tensor x_;
};

// Results: the gradients of x, the weight and the bias.
struct NormGradient final : Primitive {
  constexpr NormGradient()
      : Primitive(
            "norm_gradient",
            {.rule = Rule::Late, .reads_inputs = 0b11111, .outputs = 3, .layout = Layout::LikeAllImages}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder_like(call.inputs[kX]);
    for (size_t i : {1, 2})
      outputs[i] =
          core::placeholder(unpack(call.inputs[kShape]).channels(), core::wide_dtype(outputs[0].dtype()));
  }

  void compute(const Call& call, Outputs outputs) const override {
    const kernels::Norm norm = kernel_arguments(call, call.inputs[kMean], call.inputs[kVariance]);
    const Tensor* model = core::impl(norm.x).contiguous ? nullptr : &norm.x;
    const Tensor& dy = call.inputs[kDy];
    if (needs_float64(norm)) {
      const auto [y, mean, variance] = normalize_in_float64(call, {});
      const auto wide =
          apply<NormGradient>(call.attributes, in_float64(norm.x), in_float64(norm.weight),
                              call.inputs[kShape], call.inputs[kEpsilon], in_float64(dy), mean, variance);
      for (size_t i = 0; i < wide.size(); ++i) {
        allocate_like(outputs[i], i == 0 ? model : nullptr);
        kernels::copy(outputs[i], to(wide[i], outputs[i].dtype()));
      }
      return;
    }
    if (!core::contains(call.spare, kDy) || !try_take_memory(outputs[0], dy, model))
      allocate_like(outputs[0], model);
    for (size_t i : {1, 2}) core::allocate(outputs[i]);
    const auto kernel = has_kind(call.attributes, NormKind::Channels) ? kernels::channel_norm_gradient
                                                                      : kernels::row_norm_gradient;
    kernel({model == nullptr ? row_major(dy) : channels_last(dy), outputs[0], outputs[1], outputs[2]}, norm);
  }

  // The statistics are computed afresh from x, so that higher orders see how they depend on it.
  void gradient(const Backward& backward) const override {
    const IntArrayRef view = core::ints_of(backward.inputs[kShape]);
    const auto per_channel = [&](const Tensor& values) { return reshape(values, {view[2], view[3], 1}); };
    const Tensor& x = backward.inputs[kX];
    const Composed norm(reshape(widened(x), view), backward.inputs[kEpsilon],
                        !has_kind(backward.attributes, NormKind::RowsAboutZero));
    const Tensor dy = reshape(widened(backward.inputs[kDy]), view);
    const auto weighted = [&](const Tensor& values) {
      return backward.inputs[kWeight].defined() ? values * per_channel(backward.inputs[kWeight]) : values;
    };
    Tensor for_x;
    Tensor for_dy;
    if (const Tensor& seed = backward.output_gradients[0]; seed.defined()) {
      const Tensor direction = reshape(widened(seed), view);
      const Tensor tangent = norm.derivative(direction);
      const Tensor dx = norm.derivative(weighted(dy));
      for_x = -norm.scale * (norm.normal * Composed::average(direction * dx) +
                             tangent * Composed::average(weighted(dy) * norm.normal) +
                             dx * Composed::average(direction * norm.normal));
      for_dy = weighted(tangent);
      if (backward.wants(kWeight)) backward.set(kWeight, flatten(sum(tangent * dy, {0, 1, 4})));
    }
    if (const Tensor& seed = backward.output_gradients[1]; seed.defined()) {
      add_term(for_x, norm.derivative(per_channel(seed) * dy));
      add_term(for_dy, per_channel(seed) * norm.normal);
    }
    if (const Tensor& seed = backward.output_gradients[2]; seed.defined())
      add_term(for_dy, expand(per_channel(seed), view));
    if (backward.wants(kX) && for_x.defined()) backward.set(kX, to(reshape(for_x, x.sizes()), x.dtype()));
    if (backward.wants(kDy)) backward.set(kDy, to(reshape(for_dy, x.sizes()), x.dtype()));
  }

  bool batch(Batching& batching) const override {
    const StackedSets stack(batching);
    const auto [normal, mean, variance] = stack.normalize({}, {});
    const Tensor dy = stack.by_channel(widened(batching.input(kDy)));
    const Tensor dx = apply<NormGradient>(
        batching.call.attributes, stack.x(), Tensor(), stack.shape(), batching.call.inputs[kEpsilon],
        reshape(to(stack.weighted(dy), stack.x().dtype()), stack.x().sizes()), mean, variance)[0];
    return batching.finish({dx, sum(dy * stack.by_channel(normal), {1, 2, 4}), sum(dy, {1, 2, 4})});
  }
};

// Results: y, and the mean and the variance.
struct Norm final : Primitive {
  constexpr Norm()
      : Primitive("norm", {.outputs = 3, .auxiliary_outputs = 2, .layout = Layout::LikeAllImages}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const NormShape shape = unpack(call.inputs[kShape]);
    outputs[0] = core::placeholder_like(call.inputs[kX]);
    for (size_t i : {1, 2})
      outputs[i] = core::placeholder({shape.sets, shape.groups}, core::wide_dtype(outputs[0].dtype()));
  }

  void compute(const Call& call, Outputs outputs) const override {
    for (size_t i : {1, 2}) core::allocate(outputs[i]);
    const kernels::Norm norm = kernel_arguments(call, outputs[1], outputs[2]);
    allocate_like(outputs[0], &norm.x);
    const auto kernel =
        has_kind(call.attributes, NormKind::Channels) ? kernels::channel_norm : kernels::row_norm;
    kernel(outputs[0], norm, optional_row_major(call.inputs[kBias]));
    if (!needs_float64(norm)) return;
    const auto wide = normalize_in_float64(call, call.inputs[kBias]);
    for (size_t i = 0; i < wide.size(); ++i) kernels::copy(outputs[i], to(wide[i], outputs[i].dtype()));
  }

  void gradient(const Backward& backward) const override {
    const TensorList inputs = backward.inputs;
    const auto [dx, for_weight, for_bias] =
        apply<NormGradient>(backward.attributes, inputs[kX], inputs[kWeight], inputs[kShape],
                            inputs[kEpsilon], backward.dy(), backward.outputs[1], backward.outputs[2]);
    if (backward.wants(kX)) backward.set(kX, dx);
    if (backward.wants(kWeight)) backward.set(kWeight, for_weight);
    if (backward.wants(kBias)) backward.set(kBias, for_bias);
  }

  bool batch(Batching& batching) const override {
    const StackedSets stack(batching);
    const ir::Inputs inputs = batching.call.inputs;
    if (!batching.is_mapped(kWeight) && !batching.is_mapped(kBias))
      return batching.finish(stack.normalize(inputs[kWeight], inputs[kBias]));
    const auto [normal, mean, variance] = stack.normalize({}, {});
    const Tensor y = stack.weighted(stack.by_channel(normal));
    return batching.finish(
        {to(inputs[kBias].defined() ? y + stack.parameter(kBias) : y, normal.dtype()), mean, variance});
  }
};

std::array<Tensor, 3> normalize_in_float64(const Call& call, const Tensor& bias) {
  return apply<Norm>(call.attributes, in_float64(call.inputs[kX]), in_float64(call.inputs[kWeight]),
                     call.inputs[kShape], call.inputs[kEpsilon], in_float64(bias));
}

std::array<Tensor, 3> StackedSets::normalize(const Tensor& weight, const Tensor& bias) const {
  return apply<Norm>(batching_.call.attributes, x_, weight, shape(), batching_.call.inputs[kEpsilon], bias);
}

}  // namespace

Normalized apply_norm(std::string_view op, NormKind kind, const NormShape& shape, const Tensor& x,
                      const Tensor& weight, const Tensor& bias, double epsilon) {
  const Dtype dtype = working_dtype(op, x.dtype());
  if (x.numel() == 0) {
    // The parameters take part, so that they get gradients of zeros.
    const Tensor scaled = weight.defined() ? x * sum(weight) : clone(x);
    return {bias.defined() ? scaled + sum(bias) : scaled, {}, {}};
  }
  const auto flat = [dtype](const Tensor& parameter) {
    return parameter.defined() ? flatten(to(parameter, dtype)) : parameter;
  };
  const Tensor input = to(kind == NormKind::Channels ? x : contiguous(x), readable_dtype(x.dtype()));
  const auto [y, mean, variance] = apply<Norm>(static_cast<int64_t>(kind), input, flat(weight),
                                               core::ints(std::bit_cast<PackedShape>(shape)),
                                               core::constant(epsilon, kFloat64), flat(bias));
  return {to(y, x.dtype()), mean, variance};
}

void check_norm_parameter(std::string_view op, std::string_view name, const Tensor& parameter,
                          IntArrayRef sizes, const Tensor& x) {
  if (!parameter.defined()) return;
  if (!(parameter.sizes() == sizes))
    fail(op, "expected a ", name, " of shape ", sizes, " for an input of shape ", x.sizes(), ", got ",
         parameter.sizes());
  if (parameter.dtype() != x.dtype() && parameter.dtype() != working_dtype(op, x.dtype()))
    fail(op, "the input is ", x.dtype(), " but the ", name, " is ", parameter.dtype());
}

Tensor with_dense_channels(const Tensor& x) {
  return is_channels_last(x) || is_lent(x) ? channels_last(x) : row_major(x);
}

}  // namespace eagre::ops
