// A convolution and its two gradients are the three derivatives of one number, `sum(y * conv(x, weight))`,
// which is linear in each of x, weight and y. So each is computed from the other two operands, and they are
// each other's gradient rules, to any order.
#include "ops/convolution/convolve.hpp"

#include "core/dispatch.hpp"
#include "eagre/ops.hpp"
#include "kernels/convolution/convolution.hpp"
#include "kernels/product/conversion.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"
#include "ops/precision.hpp"
#include "ops/reduction/sum.hpp"
#include "ops/shape/shape.hpp"
#include "ops/spatial.hpp"

namespace eagre::ops {
namespace {

using kernels::ConvolutionPass;

// The operand that is to be computed is given as its shape. The options are the groups, and then the stride,
// the padding in front and the dilation of each spatial dimension. The bias is optional.
// With 16-bit images, the weight and the bias may be float32, and a weight that is computed always is.
enum Input : uint8_t { kX, kWeight, kY, kOptions, kBias };
using Operands = std::array<Tensor, 3>;

Tensor compute_operand(size_t result, const Operands& operands, const Tensor& options, const Tensor& bias);

kernels::ConvolutionShape describe(ir::Inputs inputs) {
  const core::Shape& x = core::impl(inputs[kX]).sizes;
  const core::Shape& weight = core::impl(inputs[kWeight]).sizes;
  const core::Shape& y = core::impl(inputs[kY]).sizes;
  const int64_t* option = core::ints_of(inputs[kOptions]).data();
  const int64_t groups = *option++;
  kernels::ConvolutionShape shape{x[0], groups, weight[1], weight[0] / groups, {}};
  for (size_t dim = kFirstSpatialDim; dim < x.size(); ++dim, option += 3)
    shape.axes[shape.axes.size() + dim - x.size()] = {x[dim],    y[dim],    weight[dim],
                                                      option[0], option[1], option[2]};
  return shape;
}

class Convolution : public Primitive {
 public:
  void infer(const Call& call, Outputs outputs) const override {
    const Dtype dtype = call.inputs[result_ == kX ? kY : kX].dtype();
    outputs[0] = core::placeholder(core::ints_of(call.inputs[result_]),
                                   result_ == kWeight ? core::wide_dtype(dtype) : dtype, name());
  }

  void compute(const Call& call, Outputs outputs) const override {
    if (result_ == kWeight) {
      core::allocate(outputs[0]);
    } else {
      allocate_channels_last(outputs[0]);
    }
    const auto operand = [&](Input input) { return input == result_ ? outputs[0] : call.inputs[input]; };
    const Dtype dtype = operand(kX).dtype();
    const Tensor weight =
        result_ == kWeight ? outputs[0] : kernels::rounded_weight(call.inputs[kWeight], dtype);
    const Tensor bias = kernels::rounded_weight(call.inputs[kBias], dtype);
    kernels::convolve({pass_, describe(call.inputs), channels_last(operand(kX)), row_major(weight),
                       channels_last(operand(kY)), bias.defined() ? row_major(bias) : bias});
  }

  void gradient(const Backward& backward) const override {
    for (const Input input : {kX, kWeight, kY}) {
      if (input == result_ || !backward.wants(input)) continue;
      Operands operands{backward.inputs[kX], backward.inputs[kWeight], backward.inputs[kY]};
      operands[result_] = backward.dy();
      operands[input] = shape_of(backward.inputs[input]);
      backward.set(input, to(compute_operand(input, operands, backward.inputs[kOptions], {}),
                             backward.inputs[input].dtype()));
    }
    const core::DimSet all_but_channels = core::first_dims(backward.dy().dim()) & ~core::dim_bit(1);
    if (backward.wants(kBias))
      backward.set(kBias, to(wide_sums(backward.dy(), all_but_channels, all_but_channels),
                             backward.inputs[kBias].dtype()));
  }

  int64_t flops(const Call& call) const override { return describe(call.inputs).flops(); }

  bool batch(Batching& batching) const override {
    const bool shares_weight =
        result_ != kWeight && !batching.is_mapped(kWeight) && !batching.is_mapped(kBias);
    return batching.finish(shares_weight ? as_larger_batch(batching) : as_more_groups(batching));
  }

 protected:
  constexpr Convolution(std::string_view name, Input result, ConvolutionPass pass)
      : Primitive(name, {.layout = result == kWeight ? Layout::RowMajor : Layout::LikeAnyImage}),
        result_(result),
        pass_(pass) {}
  ~Convolution() = default;

 private:
  Tensor as_larger_batch(const Batching& batching) const {
    const ir::Inputs inputs = batching.call.inputs;
    const Input given = result_ == kX ? kY : kX;
    core::Shape sizes(core::ints_of(inputs[result_]));
    sizes[0] *= batching.size;
    Operands operands;
    operands[given] = batching.merged(given);
    operands[kWeight] = inputs[kWeight];
    operands[result_] = core::ints(sizes);
    return compute_operand(result_, operands, inputs[kOptions], inputs[kBias]);
  }

  // Each sample has groups of its own, so its channels lie beside those of the others.
  Tensor as_more_groups(const Batching& batching) const {
    const ir::Inputs inputs = batching.call.inputs;
    const auto channel_dim = [](Input input) { return input == kWeight ? 0 : 1; };
    Operands operands;
    for (const Input input : {kX, kWeight, kY}) {
      core::Shape sizes = core::impl(inputs[input]).sizes;
      sizes[channel_dim(input)] *= batching.size;
      operands[input] = input == result_
                            ? core::ints(sizes)
                            : reshape(movedim(batching.input(input), 0, channel_dim(input)), sizes);
    }
    core::Shape options(core::ints_of(inputs[kOptions]));
    options[0] *= batching.size;
    const Tensor result = compute_operand(result_, operands, core::ints(options),
                                          inputs[kBias].defined() ? batching.merged(kBias) : Tensor());
    const int64_t dim = channel_dim(result_);
    return movedim(unflatten(result, dim, {batching.size, core::ints_of(inputs[result_])[dim]}), dim, 0);
  }

  Input result_;
  ConvolutionPass pass_;
};

struct Forward final : Convolution {
  constexpr Forward() : Convolution("convolution", kY, ConvolutionPass::Forward) {}
};
struct InputGradient final : Convolution {
  constexpr InputGradient() : Convolution("convolution_input_gradient", kX, ConvolutionPass::InputGradient) {}
};
struct WeightGradient final : Convolution {
  constexpr WeightGradient()
      : Convolution("convolution_weight_gradient", kWeight, ConvolutionPass::WeightGradient) {}
};

Tensor compute_operand(size_t result, const Operands& operands, const Tensor& options, const Tensor& bias) {
  constexpr std::array<const Primitive*, 3> kByResult{&kPrimitive<InputGradient>, &kPrimitive<WeightGradient>,
                                                      &kPrimitive<Forward>};
  return apply(*kByResult[result], {}, operands[kX], operands[kWeight], operands[kY], options, bias);
}

}  // namespace

Tensor convolve(std::string_view op, const Tensor& input, const Tensor& weight, const Tensor& bias,
                IntArrayRef result_sizes, const ConvolutionOptions& options) {
  core::checked_product(op, result_sizes);
  core::SmallVector<int64_t, 10> packed{options.groups};
  for (size_t dim = 0; dim < options.stride.size(); ++dim)
    packed.append({options.stride[dim], options.padding[dim], options.dilation[dim]});
  if (!input.is_floating_point()) core::fail_dtype(op, input.dtype());
  Operands operands{lowered(input), lowered_weight(weight), core::ints(result_sizes)};
  if (options.transposed) std::swap(operands[kX], operands[kY]);
  return compute_operand(options.transposed ? kX : kY, operands, core::ints(packed), lowered_weight(bias));
}

}  // namespace eagre::ops
