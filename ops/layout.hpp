// The order in memory of the results of ops.
//
// A result shows the strides that libtorch would give it, which `ir::Layout` states for each primitive. Its
// kernel may choose another order, and `run_kernel` then conceals that: see `kernels/loop/hidden_order.hpp`.
#pragma once

#include <optional>

#include "kernels/loop/hidden_order.hpp"

namespace eagre::ops {

using kernels::is_lent;

/// The strides that `layout` gives a result of these inputs, unless they are row-major or the kernel's own.
std::optional<core::Shape> promised_strides(ir::Layout layout, ir::Inputs inputs, const Tensor& result);
/// Gives them to the `results` that a kernel has laid out.
void show_layout(ir::Layout layout, ir::Inputs inputs, ir::Outputs results);

void run_kernel_on_loan(const ir::Call& call, ir::Outputs outputs);

/// Runs the kernel of a call whose shape rule has run.
inline void run_kernel(const ir::Call& call, ir::Outputs outputs) {
  // Only the kernels for images choose an order that none of their inputs has.
  const ir::Layout layout = call.primitive.traits().layout;
  if (layout >= ir::Layout::LikeAllImages ||
      (layout != ir::Layout::AsComputed && kernels::any_concealed(call.inputs)))
    return run_kernel_on_loan(call, outputs);
  call.primitive.compute(call, outputs);
}

/// Whether a dimension repeats one element.
bool is_expanded(const Tensor& tensor);
/// The dimensions, from the outermost in memory.
core::Shape order_of(const Tensor& tensor);

/// The input whose order of dimensions an elementwise result takes, or null for row-major. That is the first
/// of the result's shape that is not broadcast, except that one that is lent wins over any other.
const Tensor* layout_model(ir::Inputs inputs, const Tensor& result);
/// For a result that shows row-major strides: `input` if it is lent, and so worth following, or else null.
inline const Tensor* lent_model(const Tensor& input) { return is_lent(input) ? &input : nullptr; }

/// Gives a placeholder dense memory in the order of `model`, which has its rank, or row-major if that is
/// null.
void allocate_like(const Tensor& result, const Tensor* model);

/// As `allocate_like`, with the memory of `spare`, if nothing else sees that memory and it fits exactly.
bool try_take_memory(const Tensor& result, const Tensor& spare, const Tensor* model);

/// Gives a placeholder of shape [batch, channels, ...] channels-last memory.
void allocate_channels_last(const Tensor& result);
bool is_channels_last(const Tensor& tensor);

/// For kernels: `tensor` itself if it is laid out so, or else an unrecorded copy that is.
Tensor row_major(const Tensor& tensor);
Tensor channels_last(const Tensor& tensor);

}  // namespace eagre::ops
