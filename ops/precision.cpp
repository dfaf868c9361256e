#include "ops/precision.hpp"

#include "kernels/product/conversion.hpp"
#include "ops/apply.hpp"
#include "ops/batching.hpp"

namespace eagre::ops {
namespace {

using core::impl;

// A cast whose memory is the cached copy of its input. Each use has a record of its own, so the cache holds
// no history, and the gradients of several uses are added in float32. Attributes: the dtype.
struct Lower final : Primitive {
  constexpr Lower() : Primitive("lower", {.layout = Layout::LikeInputs}) {}

  void infer(const Call& call, Outputs outputs) const override {
    outputs[0] = core::placeholder_like(call.inputs[0], static_cast<Dtype>(call.attributes[0]));
  }
  void compute(const Call& call, Outputs outputs) const override {
    core::adopt_memory(outputs[0], kernels::rounded_weight(call.inputs[0], outputs[0].dtype()));
  }
  void gradient(const Backward& backward) const override {
    backward.set(0, backward.dy().to(backward.inputs[0].dtype()));
  }
  bool batch(Batching& batching) const override { return batching.over_leading_dim(); }
};

const core::TensorImpl& owner_of(const Tensor& x) { return impl(impl(x).base.defined() ? impl(x).base : x); }

}  // namespace

Tensor lowered(const Tensor& x) {
  const Dtype dtype = lowered_dtype(x.dtype());
  if (dtype == x.dtype()) return x;
  const bool is_parameter = x.dtype() == kFloat32 && is_weight(x) && owner_of(x).history;
  return is_parameter ? apply<Lower>(static_cast<int64_t>(dtype), x) : x.to(dtype);
}

Tensor lowered_weight(const Tensor& weight) {
  return !weight.defined() || weight.dtype() == kFloat32 ? weight : lowered(weight);
}

bool is_weight(const Tensor& x) {
  const core::TensorImpl& owner = owner_of(x);
  return !owner.history || owner.history.get() == owner.gradient_slot.get();
}

Tensor widened(const Tensor& x) { return x.defined() && is_half(x.dtype()) ? x.to(kFloat32) : x; }

void FloatOperands::add(const Tensor& operand) {
  if (!operand.defined() || !operand.is_inexact()) return;
  has_half_ = has_half_ || is_half(operand.dtype());
  std::optional<Dtype>& common = impl(operand).sizes.empty() ? of_numbers_ : of_arrays_;
  common = promote_types(common.value_or(operand.dtype()), operand.dtype());
}

void FloatOperands::round(Tensor& result) const {
  const Dtype common = of_arrays_.value_or(of_numbers_.value_or(kFloat32));
  if (is_half(common) && result.defined() && result.dtype() == kFloat32) result = result.to(common);
}

}  // namespace eagre::ops
