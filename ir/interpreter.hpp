#pragma once

#include "core/failure.hpp"
#include "core/tensor_impl.hpp"
#include "ir/recorder.hpp"

namespace eagre::ir {

/// Stands in for the kernels on one thread: see `core::ThreadState::interpreter`. It deals in values alone.
/// Histories and the links between views are kept for it, as `ops/traced.hpp` describes.
class Interpreter {
 public:
  /// Makes a fresh placeholder for each result.
  virtual void apply(const Call& call, Outputs outputs) = 0;
  /// Follows `apply` for a call that may need a record.
  virtual void record(const Call& call, Outputs outputs) { ir::record(call, outputs); }
  /// May do all that `ops::apply` would, for a call as in `ops/elementwise/alike.hpp` with a result like
  /// `model`.
  virtual bool try_apply_to_alike(const Call& /*call*/, const Tensor& /*model*/, Tensor& /*result*/) {
    return false;
  }
  /// From now on `target` stands for `value`, which has its shape and dtype. A write through a traced view
  /// arrives as a write to the whole of its base. `target` then takes over the history of a recorded `value`,
  /// even if it has memory and so outlives the trace. The tracers of rules refuse.
  virtual void overwrite(std::string_view op, const Tensor& /*target*/, const Tensor& /*value*/) {
    fail(op, "a traced gradient rule cannot change a tensor in place; use the op's out-of-place form");
  }
  /// A fresh placeholder for what `value` now stands for, which later writes to `value` leave alone.
  virtual Tensor alias(const Tensor& value) = 0;
  /// Who runs an op on `values`: this interpreter, one outside it or, if null, the kernel.
  virtual Interpreter* handler_of(Inputs /*values*/, bool /*is_random*/) { return this; }
  /// The `results` of a custom op have been computed with recording off. Returns values for them whose
  /// gradient, outside this interpreter too, is the rule of `call`.
  virtual std::vector<Tensor> attach_rule(const Call& /*call*/, TensorList results) { return results.vec(); }
  /// Precedes a backward pass within a trace, and fails if the graph would get it wrong.
  virtual void before_backward(TensorList /*outputs*/, TensorList /*variables*/, uint64_t /*horizon*/) {}
  /// Precedes a read of `tensor`'s values that no op makes, as by `item` or through an address.
  virtual void note_raw_read(const Tensor& /*tensor*/) {}
  /// Precedes the handing out of an address within a trace.
  virtual void before_raw_access(const Tensor& /*tensor*/) const {}

 protected:
  ~Interpreter() = default;
};

}  // namespace eagre::ir
