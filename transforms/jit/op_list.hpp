// The ops of a trace as plain words. They are the key of its program, and enough to apply the ops again.
#pragma once

#include "core/function_ref.hpp"
#include "transforms/jit/trace_key.hpp"

namespace eagre::engine {

/// Names an array within a trace: a result by its position among all results, an input by its complement.
using ValueId = int32_t;

class OpList {
 public:
  /// How an op reads an array.
  struct Read {
    ValueId value = 0;
    bool is_stopped = false;  ///< No gradient passes.
  };

  /// Returns the first of the results. Only the `reads` of arrays count.
  ValueId add(const ir::Call& call, const Read* reads, size_t results);
  /// With room for the rest of a program's key.
  TraceKey key(size_t room) const {
    TraceKey key;
    key.reserve(words_.size() + room);
    key.assign(words_.begin(), words_.end());
    return key;
  }

  /// It has to fill in the results.
  using Visitor = core::FunctionRef<void(const ir::Call&, const Read*, ir::Outputs)>;
  /// Makes each call again, in its cell and its gradient mode, on `inputs` and on new results.
  void replay(TensorList inputs, Visitor visit) const;

 private:
  struct CellEntry {
    size_t first_word;
    core::Ref<core::Scope> scope;
  };

  core::SmallVector<uint64_t, 512> words_;
  std::vector<CellEntry> cells_{1};
  ValueId results_ = 0;
};

}  // namespace eagre::engine
