// The two ways in which an op reaches the layers above it: the recorder, which the engine defines, and an
// interpreter, which a tracer installs on its thread.
#pragma once

#include "core/tensor_impl.hpp"
#include "ir/primitive.hpp"

namespace eagre::ir {

/// Starts the record of a call, saving the inputs that its rule reads. Null if no result needs a gradient.
/// It precedes the kernel, so that a saved input is shared by then and its memory is not taken.
core::Ref<core::History> begin_record(const Call& call, Outputs placeholders);

/// Saves the results that the rule reads, and makes the record their history.
void finish_record(const core::Ref<core::History>& record, Outputs outputs);

/// Precedes an in-place write of `result` to `target`: records made since `mark` that saved memory of
/// `target` get their own copy. Then `target`, and its base if it is a view, take over the history of
/// `result`.
void record_overwrite(const Tensor& target, const Tensor& result, uint64_t mark);

/// A point in this thread's sequence of records.
uint64_t record_mark();

/// Stands in for kernels and recorder on one thread: see `core::ThreadState::interpreter`.
class Interpreter {
 public:
  virtual void apply(const Call& call, Outputs outputs) = 0;
  /// An in-place write of `value`, which has the shape and dtype of `target`.
  virtual void overwrite(std::string_view op, const Tensor& target, const Tensor& value) = 0;

 protected:
  ~Interpreter() = default;
};

}  // namespace eagre::ir
