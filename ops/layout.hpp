// The order in memory of the results of ops.
//
// Results follow their inputs, as in PyTorch. Convolutions, however, prefer channels-last memory where
// PyTorch would give row-major. Such a *library layout* spreads through the ops that follow, and is *settled*
// to row-major when the user does something that depends on the order: `view` or `data_ptr`.
#pragma once

#include "ir/primitive.hpp"

namespace eagre::ops {

/// Whether a dimension repeats one element.
bool is_expanded(const Tensor& tensor);
/// The dimensions, from the outermost in memory.
core::Shape order_of(const Tensor& tensor);

/// Whether `tensor` is not row-major only because the library chose so.
bool has_library_layout(const Tensor& tensor);

/// The input whose order of dimensions an elementwise result takes, or null for row-major. That is the first
/// of the result's shape that is not broadcast, except that a library layout wins over any other.
const Tensor* layout_model(ir::Inputs inputs, const Tensor& result);

/// Gives a placeholder dense memory in the order of `model`, which has its rank, or row-major if that is
/// null.
void allocate_like(const Tensor& result, const Tensor* model);

/// As `allocate_like`, with the memory of `spare`, if nothing else sees that memory and it fits exactly.
bool try_take_memory(const Tensor& result, const Tensor& spare, const Tensor* model);

/// Gives a placeholder of shape [batch, channels, ...] channels-last memory, as a library layout.
void allocate_channels_last(const Tensor& result);
bool is_channels_last(const Tensor& tensor);

/// For kernels: `tensor` itself if it is laid out so, or else an unrecorded copy that is.
Tensor row_major(const Tensor& tensor);
Tensor channels_last(const Tensor& tensor);

/// Moves a tensor with a library layout to row-major memory. Returns false if a view of it would be left
/// behind.
bool try_settle_layout(const Tensor& tensor);

}  // namespace eagre::ops
