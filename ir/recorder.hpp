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

/// Gives `target` the history of `source`.
void take_history(const Tensor& target, const Tensor& source);

/// A point in this thread's sequence of records.
uint64_t record_mark();

/// Stands in for the kernels on one thread: see `core::ThreadState::interpreter`. It deals in values alone.
/// Histories and the links between views are kept for it, as `ops/traced.hpp` describes.
class Interpreter {
 public:
  /// Makes a fresh placeholder for each result.
  virtual void apply(const Call& call, Outputs outputs) = 0;
  /// From now on `target` stands for `value`, which has its shape and dtype. A write through a traced view
  /// arrives as a write to the whole of its base. `target` then takes over the history of a recorded `value`,
  /// even if it has memory and so outlives the trace.
  virtual void overwrite(std::string_view op, const Tensor& target, const Tensor& value) = 0;
  /// A fresh placeholder for what `value` now stands for, which later writes to `value` leave alone.
  virtual Tensor alias(const Tensor& value) = 0;
  /// Who runs an op on `values`: this interpreter, one outside it or, if null, the kernel.
  virtual Interpreter* handler_of(Inputs /*values*/, bool /*is_random*/) { return this; }

 protected:
  ~Interpreter() = default;
};

}  // namespace eagre::ir
