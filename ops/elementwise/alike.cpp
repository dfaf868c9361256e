#include "ops/elementwise/alike.hpp"

#include "core/span.hpp"
#include "core/threads/parallel.hpp"
#include "ir/interpreter.hpp"
#include "kernels/fused/tile_program.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace eagre::ops {
namespace {

using core::impl;

// The input with the type of the result, or null if the call is not of this kind.
const Tensor* model_of(ir::Inputs inputs, bool is_traced) {
  const Tensor* model = &inputs[0];
  for (size_t i = 0; i < inputs.size(); ++i) {
    const core::TensorImpl& input = impl(inputs[i]);
    if (!input.contiguous || (!is_traced && (input.is_concealed || input.data == nullptr))) return nullptr;
    if (i == 0) continue;
    if (input.dtype != impl(*model).dtype) return nullptr;
    if (impl(*model).sizes.empty()) {
      model = &inputs[i];
    } else if (!input.sizes.empty() && !(input.sizes == impl(*model).sizes)) {
      return nullptr;
    }
  }
  return is_traced || impl(*model).numel < core::kTaskElements ? model : nullptr;
}

Tensor* heir_of(const Call& call, const Tensor& model) {
  for (size_t i = 0; (call.spare >> i) != 0; ++i) {
    const Tensor& input = call.inputs[i];
    if (can_inherit(call, i, model) && core::is_sole_owner(input) &&
        impl(input).storage->bytes() == impl(input).numel * element_size(impl(input).dtype))
      return const_cast<Tensor*>(&input);
  }
  return nullptr;
}

}  // namespace

bool try_apply_to_alike(const Call& call, Tensor& result) {
  const core::ThreadState& state = core::thread_state();
  if (state.watcher != nullptr || core::Span::is_heard()) return false;
  const Tensor* const model = model_of(call.inputs, state.interpreter != nullptr);
  if (model == nullptr) return false;
  const auto& primitive = static_cast<const ElementwisePrimitive&>(call.primitive);
  const Dtype dtype = impl(*model).dtype;
  const ir::ElementKernel kernel = primitive.element_kernel(dtype, {});
  if (kernel == nullptr || primitive.result_dtype(dtype, {}) != dtype) return false;
  if (state.interpreter != nullptr) return state.interpreter->try_apply_to_alike(call, *model, result);

  core::Ref<core::History> record;
  if (is_tracked(call)) record = ir::begin_record(call, {const_cast<Tensor*>(model), 1});
  if (Tensor* const heir = heir_of(call, *model)) {
    impl(*heir).storage->forget_derived();
    kernels::run_element_kernel(kernel, call.inputs, *heir);
    impl(*heir).history = {};
    result = std::move(*heir);
  } else {
    result = core::placeholder_like(*model);
    core::allocate(result);
    kernels::run_element_kernel(kernel, call.inputs, result);
  }
  if (record) ir::finish_record(std::move(record), {&result, 1});
  return true;
}

}  // namespace eagre::ops
