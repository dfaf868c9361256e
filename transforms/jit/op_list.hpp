// The ops of a trace as plain words. They begin the key of its program, and are enough to apply the ops
// again.
#pragma once

#include <bit>

#include "core/function_ref.hpp"
#include "core/thread_state.hpp"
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

  /// Returns the first of the results. `read_of` gives the `Read` of each input that is an array.
  template <class ReadOf>
  ValueId add(const ir::Call& call, size_t results, const ReadOf& read_of) {
    const core::ThreadState& state = core::thread_state();
    if (state.scope != cells_.back().scope.get())
      cells_.push_back({ops_, core::Ref<core::Scope>::share(state.scope)});
    write(&call.primitive);
    write(Counts{static_cast<uint32_t>(call.inputs.size()), static_cast<uint32_t>(results)});
    write(Settings{static_cast<uint32_t>(call.attributes.size()), uint32_t{state.grad_enabled}});
    for (const int64_t attribute : call.attributes) write(attribute);
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const core::TensorImpl* input = core::TensorImpl::of(call.inputs[i]);
      if (input == nullptr) {
        write(Operand{Kind::Nothing, 0});
      } else if (input->kind == core::ValueKind::Array) {
        const Read read = read_of(call.inputs[i]);
        write(Operand{read.is_stopped ? Kind::StoppedArray : Kind::Array, read.value});
      } else {
        write(Operand{Kind::Ints, static_cast<int32_t>(input->sizes.size())});
        for (const int64_t integer : input->sizes) write(integer);
      }
    }
    ++ops_;
    return std::exchange(results_, results_ + static_cast<ValueId>(results));
  }

  /// Ends the list. The rest of a program's key may be added to its words.
  TraceKey& close() {
    words_.push_back(0);
    return words_;
  }

  /// It has to fill in the results.
  using Visitor = core::FunctionRef<void(const ir::Call&, const Read*, ir::Outputs)>;
  /// Makes each call again, in its cell and its gradient mode, on `inputs` and on new results.
  void replay(TensorList inputs, Visitor visit) const;

 private:
  // An op is its primitive, its `Counts`, its `Settings`, its attributes, and an `Operand` for each input.
  struct Counts {
    uint32_t inputs, results;
  };

  struct Settings {
    uint32_t attributes, is_recording;
  };

  enum class Kind : uint32_t { Nothing, Array, StoppedArray, Ints };  // NOLINT(performance-enum-size)

  struct Operand {
    Kind kind;
    int32_t number;  // The value, or how many integers follow.
  };

  struct CellEntry {
    size_t first_op;
    core::Ref<core::Scope> scope;
  };

  template <class Word>
  void write(Word word) {
    words_.push_back(std::bit_cast<uint64_t>(word));
  }

  size_t ops_ = 0;
  ValueId results_ = 0;
  core::SmallVector<CellEntry, 8> cells_{CellEntry{0, {}}};
  TraceKey words_;
};

}  // namespace eagre::engine
