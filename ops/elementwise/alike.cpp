#include "ops/elementwise/alike.hpp"

#include "core/span.hpp"
#include "core/threads/parallel.hpp"
#include "ir/recorder.hpp"
#include "kernels/fused/tile_program.hpp"
#include "ops/elementwise/elementwise.hpp"

namespace eagre::ops {
namespace {

using core::impl;

// The input with the type of the result, or null if the call is not of this kind.
const Tensor* model_of(ir::Inputs inputs) {
  const Tensor* model = &inputs[0];
  for (size_t i = 0; i < inputs.size(); ++i) {
    const core::TensorImpl& input = impl(inputs[i]);
    if (!input.contiguous || input.is_concealed || input.data == nullptr) return nullptr;
    if (i == 0) continue;
    if (input.dtype != impl(*model).dtype) return nullptr;
    if (impl(*model).sizes.empty()) {
      model = &inputs[i];
    } else if (!input.sizes.empty() && !(input.sizes == impl(*model).sizes)) {
      return nullptr;
    }
  }
  return impl(*model).numel < core::kTaskElements ? model : nullptr;
}

// A spare input that can become the result as it is, header and all.
Tensor* heir_of(const Call& call, const core::TensorImpl& model) {
  for (size_t i = 0; (call.spare >> i) != 0; ++i) {
    const core::TensorImpl& input = impl(call.inputs[i]);
    if (((call.spare >> i) & 1U) != 0 && input.rank() == model.rank() &&
        core::is_sole_owner(call.inputs[i]) && !input.base.defined() && !input.gradient_slot &&
        input.storage->bytes() == input.numel * element_size(input.dtype))
      return const_cast<Tensor*>(&call.inputs[i]);
  }
  return nullptr;
}

}  // namespace

bool try_apply_to_alike(const Call& call, Tensor& result) {
  const core::ThreadState& state = core::thread_state();
  if (state.watcher != nullptr || state.interpreter != nullptr || core::Span::is_heard()) return false;
  const Tensor* const model = model_of(call.inputs);
  if (model == nullptr) return false;
  const auto& primitive = static_cast<const ElementwisePrimitive&>(call.primitive);
  const Dtype dtype = impl(*model).dtype;
  const ir::ElementKernel kernel = primitive.element_kernel(dtype, {});
  if (kernel == nullptr || primitive.result_dtype(dtype, {}) != dtype) return false;

  core::Ref<core::History> record;
  if (is_tracked(call)) record = ir::begin_record(call, {const_cast<Tensor*>(model), 1});
  if (Tensor* const heir = heir_of(call, impl(*model))) {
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
