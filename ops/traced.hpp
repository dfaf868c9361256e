// Ops under an interpreter. Its placeholders get histories and view links like any tensor, so that backward
// works inside a trace.
//
// Placeholders have no memory to share, so aliasing is worked out here, once for all interpreters: a write
// through a view gives its base a new value, and the other views of that base are read from it afresh.
#pragma once

#include "core/tensor_impl.hpp"
#include "ir/interpreter.hpp"

namespace eagre::ops {

/// `apply` while this thread has an interpreter.
void interpret(const ir::Call& call, ir::Outputs outputs);

/// The interpreter that an op on `values` would reach, or null if it would reach a kernel.
ir::Interpreter* handler_of(ir::Inputs values);

/// Whether the elements of `tensor` are out of reach, because it is a placeholder or is being traced.
bool is_traced(const Tensor& tensor);

/// Whether `tensor` is a placeholder that is a view of its `base`.
inline bool is_traced_view(const Tensor& tensor) {
  return !core::has_data(tensor) && core::impl(tensor).base.defined();
}

/// Whether `tensor` is a traced view whose base has been written since it was made.
bool is_stale_view(const Tensor& tensor);

/// The strides of `tensor`. A placeholder has those that eager code would give it, so that the two agree on
/// what is a view.
core::Shape shown_strides(const Tensor& tensor);
void show_strides(const Tensor& placeholder, IntArrayRef strides);

/// The strides of a traced view, followed by its offset in its base.
IntArrayRef traced_geometry(const Tensor& view);

/// `tensor` itself or, for a view whose base has been written since, a fresh reading of it. Whoever takes a
/// value out of an interpreter calls this first.
Tensor current_value(const Tensor& tensor);

/// As `core::alias`, for a value that may be traced: a handle without history for what `tensor` now holds.
Tensor snapshot(const Tensor& tensor);

}  // namespace eagre::ops
