#include "ops/layout.hpp"

#include <algorithm>

#include "core/tensor_impl.hpp"
#include "kernels/loop/copy.hpp"

namespace eagre::ops {
namespace {

using core::impl;

core::Shape channels_last_strides(const Tensor& tensor) {
  return core::strides_in_order(impl(tensor).sizes, core::channels_last_order(impl(tensor).rank()));
}

bool has_strides(const Tensor& tensor, IntArrayRef strides) {
  const core::TensorImpl& header = impl(tensor);
  for (size_t d = 0; d < strides.size(); ++d) {
    if (header.sizes[d] > 1 && header.strides[d] != strides[d]) return false;
  }
  return true;
}

}  // namespace

bool is_expanded(const Tensor& tensor) {
  const core::TensorImpl& header = impl(tensor);
  for (size_t d = 0; d < header.sizes.size(); ++d) {
    if (header.strides[d] == 0 && header.sizes[d] > 1) return true;
  }
  return false;
}

core::Shape order_of(const Tensor& tensor) {
  return core::memory_order(impl(tensor).sizes, impl(tensor).strides);
}

bool has_library_layout(const Tensor& tensor) {
  return !impl(tensor).contiguous && core::has_data(tensor) && impl(tensor).storage->has_library_layout;
}

const Tensor* layout_model(ir::Inputs inputs, const Tensor& result) {
  const Tensor* first = nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const core::TensorImpl& input = impl(inputs[i]);
    if (input.numel != impl(result).numel || input.rank() != impl(result).rank()) continue;
    if (!input.contiguous && is_expanded(inputs[i])) continue;
    if (has_library_layout(inputs[i])) {
      first = &inputs[i];
      break;
    }
    if (first == nullptr) first = &inputs[i];
  }
  return first == nullptr || impl(*first).contiguous || std::ranges::is_sorted(order_of(*first)) ? nullptr
                                                                                                 : first;
}

void allocate_like(const Tensor& result, const Tensor* model) {
  if (model == nullptr || impl(*model).contiguous) return core::allocate(result);
  core::allocate(result, core::strides_in_order(impl(result).sizes, order_of(*model)));
  impl(result).storage->has_library_layout = !impl(result).contiguous && has_library_layout(*model);
}

bool try_take_memory(const Tensor& result, const Tensor& spare, const Tensor* model) {
  const core::TensorImpl& wanted = impl(result);
  const core::TensorImpl& offered = impl(spare);
  if (offered.dtype != wanted.dtype || offered.numel != wanted.numel || offered.rank() != wanted.rank())
    return false;
  if (!core::is_sole_owner(spare) ||
      offered.storage->bytes() != static_cast<size_t>(wanted.numel) * element_size(wanted.dtype)) {
    return false;
  }
  if (model == nullptr ? !offered.contiguous
                       : !has_strides(spare, core::strides_in_order(wanted.sizes, order_of(*model))))
    return false;
  offered.storage->has_library_layout = model != nullptr && has_library_layout(*model);
  offered.storage->is_frozen.store(false, std::memory_order_relaxed);
  core::share_memory(result, spare, offered.strides);
  return true;
}

void allocate_channels_last(const Tensor& result) {
  core::allocate(result, channels_last_strides(result));
  impl(result).storage->has_library_layout = !impl(result).contiguous;
}

bool is_channels_last(const Tensor& tensor) {
  return impl(tensor).rank() >= 2 && has_strides(tensor, channels_last_strides(tensor));
}

Tensor row_major(const Tensor& tensor) {
  if (impl(tensor).contiguous) return tensor;
  Tensor copy = core::placeholder_like(tensor);
  core::allocate(copy);
  kernels::copy(copy, tensor);
  return copy;
}

Tensor channels_last(const Tensor& tensor) {
  if (is_channels_last(tensor)) return tensor;
  Tensor copy = core::placeholder_like(tensor);
  allocate_channels_last(copy);
  kernels::copy(copy, tensor);
  return copy;
}

// Records keep the old memory, which nothing can write any more, so their saved values stay right.
bool try_settle_layout(const Tensor& tensor) {
  const core::TensorImpl& header = impl(tensor);
  const bool is_only_handle = header.storage->aliases == 0 || header.storage->has_one_owner();
  if (!is_only_handle || header.base.defined()) return false;
  core::adopt_memory(tensor, row_major(tensor));
  return true;
}

}  // namespace eagre::ops
