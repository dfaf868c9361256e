// One level of `vmap`.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/thread_state.hpp"
#include "ir/interpreter.hpp"

namespace eagre::engine {

/// While it lives, a placeholder in the shape of one sample can stand for a whole batch. An op on one runs at
/// once, on the batch, in the interpreter outside this one or in the kernels. Other ops pass it by.
///
/// Such an op is recorded twice. The record on placeholders serves a backward pass inside `vmap`, and the
/// records on batches serve one outside.
class BatchInterpreter final : public ir::Interpreter {
 public:
  BatchInterpreter(int64_t size, bool shares_draws);

  /// While it lives, ops go where those on batches do.
  class Outside {
   public:
    explicit Outside(const BatchInterpreter& level);

   private:
    core::Override<Interpreter*> interpreter_;
    core::Override<bool> recording_;
  };

  /// A placeholder for the samples along the first dimension of `batch`.
  Tensor sample_of(const Tensor& batch);
  /// The batch behind `value`, or undefined if all samples share it.
  Tensor batch_of(const Tensor& value) const;
  /// As `batch_of`, with a shared value repeated for each sample.
  Tensor as_batch(const Tensor& value) const;

  /// From now on, notes whether anything reaches the memory of this mapped argument other than by its
  /// samples.
  void watch(const Tensor& batch);
  /// Whether one has, or another watched argument may overlap it. They are numbered as they were watched.
  bool is_reached_otherwise(size_t argument) const;

  void apply(const ir::Call& call, ir::Outputs outputs) override;
  void overwrite(std::string_view op, const Tensor& target, const Tensor& value) override;
  Tensor alias(const Tensor& value) override;
  Interpreter* handler_of(ir::Inputs values, bool is_random) override;
  std::vector<Tensor> attach_rule(const ir::Call& call, TensorList outputs) override;
  void note_raw_read(const Tensor& tensor) override;

 private:
  // Holding the placeholder keeps its address from being reused.
  struct Binding {
    Tensor sample;
    Tensor batch;
  };

  struct Watched {
    const void* memory;
    Tensor batch;
    bool is_reached = false;
  };

  void note_use(const Tensor& value);
  void bind(const Tensor& sample, Tensor batch);
  void run_batched(ir::Batching& batching) const;

  int64_t size_;
  bool shares_draws_;
  bool records_batches_ = core::thread_state().grad_enabled;
  Interpreter* outer_ = core::thread_state().interpreter;
  core::Override<Interpreter*> active_{core::thread_state().interpreter, this};
  std::unordered_map<const core::TensorImpl*, Binding> bindings_;
  int64_t elements_since_sweep_ = 0;
  std::vector<Watched> watched_;
};

}  // namespace eagre::engine
