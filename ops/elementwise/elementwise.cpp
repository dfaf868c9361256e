#include "ops/elementwise/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/dispatch.hpp"
#include "eagre/ops/creation.hpp"
#include "kernels/fused/tile_program.hpp"
#include "kernels/loop/copy.hpp"
#include "ops/call_span.hpp"
#include "ops/elementwise/alike.hpp"
#include "ops/layout.hpp"
#include "ops/reduction/sum.hpp"

namespace eagre::ops {
namespace {

using core::impl;

int category(Dtype dtype) {
  return is_complex(dtype) ? 3 : is_floating_point(dtype) ? 2 : static_cast<int>(dtype != kBool);
}

// Nearly always the operands are real numbers and tensors of the usual dtype.
bool are_all_float32(ArrayRef<Operand> operands) {
  bool has_tensor = false;
  for (const Operand& operand : operands) {
    if (operand.tensor == nullptr ? operand.number.dtype() > kFloat64
                                  : impl(*operand.tensor).dtype != kFloat32)
      return false;
    has_tensor = has_tensor || operand.tensor != nullptr;
  }
  return has_tensor;
}

Dtype computing_dtype(const Primitive& primitive, ArrayRef<Operand> operands) {
  if (are_all_float32(operands)) return kFloat32;
  const Dtype common = common_dtype(operands);
  return is_inexact(common) || primitive.element_kernel(kInt64, {}) != nullptr ? common : kFloat32;
}

// Rounding a number to a half, or a 0-d tensor that stands for one, would spoil `x / 1e6` or `x * 0.999`.
bool needs_float32(const Operand& operand, Dtype half) {
  if (operand.tensor != nullptr)
    return impl(*operand.tensor).sizes.empty() && impl(*operand.tensor).dtype != half;
  const auto number = operand.number.to<float>();
  return !std::isnan(number) &&
         core::visit_half(half, [&]<class T>() { return static_cast<float>(T(number)) != number; });
}

// The operands of one call, converted to one dtype.
class Arguments {
 public:
  Arguments(const Primitive& primitive, ArrayRef<Operand> operands, const Tensor& condition)
      : primitive_(primitive) {
    Dtype dtype = computing_dtype(primitive, operands);
    if (core::is_half(dtype)) [[unlikely]]
      dtype = precise_enough(dtype, operands);
    if (condition.defined()) items_[count_++] = &condition;
    for (const Operand& operand : operands) {
      const bool is_ready = operand.tensor != nullptr && impl(*operand.tensor).dtype == dtype;
      if (!is_ready) {
        converted_[count_] =
            operand.tensor != nullptr ? to(*operand.tensor, dtype) : core::constant(operand.number, dtype);
      }
      if (!is_ready || operand.is_spare) spare_ |= 1U << count_;
      items_[count_] = is_ready ? operand.tensor : &converted_[count_];
      ++count_;
    }
    // In `std::move(x) * x`, the variable is still needed.
    for (size_t i = 1; i < count_; ++i) {
      if (std::find(items_.begin(), items_.begin() + i, items_[i]) != items_.begin() + i) spare_ = 0;
    }
  }

  Call call() const { return {primitive_, {}, {items_.data(), count_}, spare_}; }
  /// The dtype that the result of the call is to be rounded to, if any.
  std::optional<Dtype> rounding() const { return rounding_; }

 private:
  // As in PyTorch, a comparison is with the rounded number.
  Dtype precise_enough(Dtype half, ArrayRef<Operand> operands) {
    if (static_cast<const ElementwisePrimitive&>(primitive_).result_dtype(half, {}) != half ||
        std::ranges::none_of(operands, [&](const Operand& operand) { return needs_float32(operand, half); }))
      return half;
    rounding_ = half;
    return kFloat32;
  }

  const Primitive& primitive_;
  std::array<Tensor, kernels::kMaxOperands> converted_;
  std::array<const Tensor*, kernels::kMaxOperands> items_{};
  size_t count_ = 0;
  uint32_t spare_ = 0;
  std::optional<Dtype> rounding_;
};

ir::ElementKernel kernel_of(const Call& call) {
  return call.primitive.element_kernel(impl(call.inputs.back()).dtype, call.attributes);
}

// Whether the kernel may write `target` while it reads these inputs, with nothing to record or to convert.
bool can_write_directly(const Call& call, const Tensor& target) {
  const core::TensorImpl& header = impl(target);
  if (&call.inputs[0] != &target || kernel_of(call) == nullptr) return false;
  if (!header.contiguous && !core::is_dense(header.sizes, header.strides)) return false;
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    const Tensor& input = call.inputs[i];
    if (!core::has_data(input) || may_overlap(input, target) ||
        !core::broadcasts_to(impl(input).sizes, header.sizes))
      return false;
  }
  return true;
}

// The kernel needs a dense target, which part of a concealed tensor may only seem to be.
void run_in_place(const Call& call) {
  if (!kernels::any_concealed(call.inputs))
    return kernels::run_element_kernel(kernel_of(call), call.inputs, call.inputs[0]);
  const kernels::Loan loan(call.inputs);
  if (core::is_dense(impl(loan[0]).sizes, impl(loan[0]).strides))
    return kernels::run_element_kernel(kernel_of(call), loan.tensors(), loan[0]);
  Tensor result;
  evaluate({call.primitive, call.attributes, loan.tensors()}, {&result, 1});
  kernels::copy(loan[0], result);
}

}  // namespace

Dtype common_dtype(ArrayRef<Operand> operands) {
  // Tensors with dimensions, 0-d tensors, and numbers.
  std::array<std::optional<Dtype>, 3> tiers;
  for (const Operand& operand : operands) {
    const bool is_number = operand.tensor == nullptr;
    const Dtype dtype = !is_number                           ? impl(*operand.tensor).dtype
                        : operand.number.is_floating_point() ? kFloat32
                        : operand.number.is_complex()        ? kComplex64
                                                             : operand.number.dtype();
    std::optional<Dtype>& tier =
        tiers[is_number ? 2 : static_cast<size_t>(impl(*operand.tensor).sizes.empty())];
    tier = promote_types(tier.value_or(dtype), dtype);
  }
  std::optional<Dtype> common;
  for (const std::optional<Dtype>& tier : tiers) {
    if (!tier || (common && category(*tier) <= category(*common))) continue;
    // Floats that become complex keep their precision.
    common = common && is_floating_point(*common) ? complex_type_of(*common) : *tier;
  }
  return common.value_or(kFloat32);
}

void ElementwisePrimitive::infer(const Call& call, Outputs outputs) const {
  const Dtype dtype = impl(call.inputs.back()).dtype;
  if (element_kernel(dtype, call.attributes) == nullptr) core::fail_dtype(name(), dtype);
  const Dtype result = result_dtype(dtype, call.attributes);

  // Nearly always one input has the shape of the result.
  const Tensor* widest = &call.inputs[0];
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    const core::Shape& sizes = impl(call.inputs[i]).sizes;
    if (sizes.empty() || sizes == impl(*widest).sizes || core::broadcasts_to(sizes, impl(*widest).sizes))
      continue;
    if (core::broadcasts_to(impl(*widest).sizes, sizes)) {
      widest = &call.inputs[i];
    } else {
      outputs[0] =
          core::placeholder(core::broadcast_shapes(name(), impl(*widest).sizes, sizes), result, name());
      widest = outputs.data();
    }
  }
  if (widest != outputs.data()) outputs[0] = core::placeholder_like(*widest, result);
}

void ElementwisePrimitive::compute(const Call& call, Outputs outputs) const {
  const Tensor& result = outputs[0];
  const Tensor* model = layout_model(call.inputs, result);
  for (size_t i = 0; (call.spare >> i) != 0 && !core::has_data(result); ++i) {
    if (((call.spare >> i) & 1U) != 0) try_take_memory(result, call.inputs[i], model);
  }
  if (!core::has_data(result)) allocate_like(result, model);
  kernels::run_element_kernel(kernel_of(call), call.inputs, result);
}

void ElementwisePrimitive::gradient(const Backward& backward) const {
  for (size_t i = 0; i < backward.inputs.size(); ++i) {
    const Tensor full = backward.wants(i) ? derivative(i, backward) : Tensor();
    if (full.defined())
      backward.set(i, unbroadcast(full, backward.broadcast_dims[i], backward.inputs[i].dim()));
  }
}

ir::ElementKernel ElementwiseTable::element_kernel(Dtype input, IntArrayRef /*attributes*/) const {
  return loops_[static_cast<size_t>(input)].kernel;
}

Dtype ElementwiseTable::result_dtype(Dtype input, IntArrayRef /*attributes*/) const {
  return loops_[static_cast<size_t>(input)].result;
}

Tensor ElementwiseTable::derivative(size_t input, const Backward& backward) const {
  return derivative_(input, backward);
}

Tensor map(const Primitive& primitive, std::initializer_list<Operand> operands, const Tensor& condition) {
  Tensor result;
  const Arguments arguments(primitive, operands, condition);
  if (const Call call = arguments.call(); !try_apply_to_alike(call, result)) apply(call, {&result, 1});
  if (arguments.rounding()) [[unlikely]]
    result = to(result, *arguments.rounding());
  // A temporary lives to the end of the caller's whole expression, and would share its memory with the result
  // until then, so that the next op could not reuse it.
  for (const Operand& operand : operands) {
    if (operand.is_spare) *const_cast<Tensor*>(operand.tensor) = Tensor();
  }
  return result;
}

const Tensor& map_in_place(std::string_view op, const Primitive& primitive,
                           std::initializer_list<Operand> operands) {
  const Tensor& target = *operands.begin()->tensor;
  bool is_plain = core::thread_state().interpreter == nullptr && core::has_data(target);
  for (const Operand& operand : operands)
    is_plain &= operand.tensor == nullptr || !is_tracked(*operand.tensor);
  if (is_plain) {
    const Arguments arguments(primitive, operands, {});
    if (const Call call = arguments.call(); can_write_directly(call, target)) {
      begin_write(op, target);
      const core::Span span = write_span(op, call.inputs, target);
      run_in_place(call);
      return target;
    }
  }
  return overwrite(op, target, [&] { return map(primitive, operands); });
}

}  // namespace eagre::ops
