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
  return core::have_same_places(impl(tensor).sizes, impl(tensor).strides, strides);
}

// How libtorch reads the strides of a batch of images or volumes: they grow from the channels through the
// spatial dimensions to the batch, with or without gaps. Where both orders would do, it takes row-major.
bool suggests_channels_last(const core::TensorImpl& image) {
  if (image.numel == 0 || image.strides.empty() || image.strides[1] == 0) return false;
  const core::Shape order = core::channels_last_order(image.rank());
  int64_t spanned = 0;
  for (size_t i = order.size(); i-- > 0; spanned = image.strides[order[i]] * image.sizes[order[i]]) {
    if (image.strides[order[i]] < spanned || (i == 0 && spanned == image.strides[1])) return false;
  }
  return true;
}

bool shows_channels_last(ir::Layout layout, ir::Inputs inputs, int64_t rank) {
  if (layout < ir::Layout::LikeAllImages || (rank != 4 && rank != 5)) return false;
  bool any = false, all = true;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const core::TensorImpl* image = core::TensorImpl::of(inputs[i]);
    if (image == nullptr || image->kind != core::ValueKind::Array || image->rank() != rank) continue;
    const bool suggests = suggests_channels_last(*image);
    any = any || suggests;
    all = all && suggests;
  }
  return any && (all || layout == ir::Layout::LikeAnyImage);
}

}  // namespace

std::optional<core::Shape> promised_strides(ir::Layout layout, ir::Inputs inputs, const Tensor& result) {
  const Tensor* model = layout == ir::Layout::LikeInputs ? layout_model(inputs, result) : nullptr;
  if (model != nullptr) return core::strides_in_order(impl(result).sizes, order_of(*model));
  if (shows_channels_last(layout, inputs, impl(result).rank())) return channels_last_strides(result);
  return std::nullopt;
}

void show_layout(ir::Layout layout, ir::Inputs inputs, ir::Outputs results) {
  for (const Tensor& result : results) {
    const core::TensorImpl& header = impl(result);
    if (const auto strides = promised_strides(layout, inputs, result)) {
      kernels::conceal(result, *strides);
    } else if (!header.contiguous || header.storage->hidden_order) {
      kernels::conceal(result, core::contiguous_strides(header.sizes));
    }
  }
}

void run_kernel_on_loan(const ir::Call& call, ir::Outputs outputs) {
  if (kernels::any_concealed(call.inputs)) {
    const kernels::Loan loan(call.inputs, call.spare);
    call.primitive.compute({call.primitive, call.attributes, loan.tensors(), call.spare}, outputs);
  } else {
    call.primitive.compute(call, outputs);
  }
  show_layout(call.primitive.traits().layout, call.inputs, outputs);
}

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

const Tensor* layout_model(ir::Inputs inputs, const Tensor& result) {
  const Tensor* first = nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const core::TensorImpl& input = impl(inputs[i]);
    if (input.numel != impl(result).numel || input.rank() != impl(result).rank()) continue;
    if (!input.contiguous && is_expanded(inputs[i])) continue;
    if (is_lent(inputs[i])) {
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
  const core::Shape strides = model == nullptr || impl(*model).contiguous
                                  ? core::contiguous_strides(wanted.sizes)
                                  : core::strides_in_order(wanted.sizes, order_of(*model));
  if (!has_strides(spare, strides)) return false;
  offered.storage->forget_derived();
  core::share_memory(result, spare, strides);
  return true;
}

void allocate_channels_last(const Tensor& result) {
  const core::Shape strides = channels_last_strides(result);
  core::is_contiguous(impl(result).sizes, strides) ? core::allocate(result) : core::allocate(result, strides);
}

bool is_channels_last(const Tensor& tensor) {
  return impl(tensor).rank() >= 2 && has_strides(tensor, channels_last_strides(tensor));
}

Tensor row_major(const Tensor& tensor) {
  if (impl(tensor).contiguous) return tensor;
  Tensor copy = core::placeholder_like(tensor);
  core::allocate(copy);
  kernels::copy_unrevealed(copy, tensor);
  return copy;
}

Tensor channels_last(const Tensor& tensor) {
  if (is_channels_last(tensor)) return tensor;
  Tensor copy = core::placeholder_like(tensor);
  allocate_channels_last(copy);
  kernels::copy(copy, tensor);
  return copy;
}

}  // namespace eagre::ops
