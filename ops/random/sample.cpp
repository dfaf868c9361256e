#include "ops/random/sample.hpp"

#include "core/dispatch.hpp"
#include "core/random.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/copy.hpp"
#include "kernels/loop/random.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"
#include "ops/layout.hpp"

namespace eagre::ops {
namespace {

// Attributes: the dtype. Inputs: the shape, and two 0-d parameters.
class Sample final : public Primitive {
 public:
  using Fill = void (*)(const Tensor&, RandomState, Scalar, Scalar);

  constexpr Sample(std::string_view name, Fill fill)
      : Primitive(name, {.rule = Rule::None, .random = true}), fill_(fill) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] =
        core::placeholder(core::impl(call.inputs[0]).sizes, static_cast<Dtype>(call.attributes[0]), name());
  }

  void compute(const Call& call, Outputs outputs) const override {
    const bool has_model = core::impl(call.inputs[0]).kind == core::ValueKind::Array;
    allocate_like(outputs[0], has_model ? layout_model(call.inputs, outputs[0]) : nullptr);
    // The values follow the row-major order, so that they do not depend on the strides.
    const Tensor& result = outputs[0];
    const Tensor values = result.is_contiguous() ? result : core::new_tensor(result.sizes(), result.dtype());
    fill_(values, core::next_draw(), parameter(call.inputs[1]), parameter(call.inputs[2]));
    if (!values.is_same(result)) kernels::copy(result, values);
  }

  bool batch(Batching& batching) const override {
    const ir::Inputs inputs = batching.call.inputs;
    if (!batching.shares_draws) return batching.repeat({batching.result_shape(), inputs[1], inputs[2]});
    const Tensor draw =
        apply(*this, batching.call.attributes, core::ints(core::impl(inputs[0]).sizes), inputs[1], inputs[2]);
    return batching.finish(batching.repeated(draw));
  }

 private:
  static Scalar parameter(const Tensor& value) {
    return core::read_element(core::data<std::byte>(value), value.dtype());
  }

  Fill fill_;
};

// In the order of `Distribution`.
constexpr std::array kSamples = {
    Sample("uniform", kernels::fill_uniform),         Sample("normal", kernels::fill_normal),
    Sample("exponential", kernels::fill_exponential), Sample("bernoulli", kernels::fill_bernoulli),
    Sample("randint", kernels::fill_integers),        Sample("randperm", kernels::fill_permutation)};

}  // namespace

Tensor sample(std::string_view op, Distribution distribution, const Tensor& shape, Dtype dtype, Scalar first,
              Scalar second) {
  const bool is_real = distribution != Distribution::Integers && distribution != Distribution::Permutation;
  if (is_real && core::is_half(dtype)) {
    const Tensor values = to(sample(op, distribution, shape, kFloat32, first, second), dtype);
    if (distribution == Distribution::Exponential) return kept_positive(values);
    // Rounding may reach the bound that a uniform number stays below.
    return distribution == Distribution::Uniform
               ? where(values < second, values, core::constant(first, dtype))
               : values;
  }
  if (is_real && dtype != kFloat32 && dtype != kFloat64) core::fail_dtype(op, dtype);
  const Dtype exact = is_real ? kFloat64 : kInt64;
  return apply(kSamples[static_cast<size_t>(distribution)], static_cast<int64_t>(dtype), shape,
               core::constant(first, exact), core::constant(second, exact));
}

Tensor kept_positive(const Tensor& draws) {
  // That of bfloat16 is a normal number, since some CPUs round the smaller ones to zero.
  constexpr double kLeastFloat16 = 0x1p-24, kLeastBFloat16 = 0x1p-126;
  if (!core::is_half(draws.dtype())) return draws;
  return clamp_min(draws, draws.dtype() == kFloat16 ? kLeastFloat16 : kLeastBFloat16);
}

void require_probability(std::string_view op, double p) {
  if (!(p >= 0 && p <= 1)) fail(op, "expected a probability between 0 and 1, got ", p);
}

}  // namespace eagre::ops
