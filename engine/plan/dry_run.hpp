// What the steps of a block do for one set of shapes, found by running their shape rules: the arrays that
// there are, and the kernels that read and write them.
#pragma once

#include <optional>

#include "engine/plan/plan.hpp"
#include "kernels/loop/bound_kernel.hpp"

namespace eagre::engine {

struct DryRun {
  /// An array, or a view of one. Integers lie in none.
  struct Value {
    static constexpr uint32_t kNowhere = UINT32_MAX;

    Tensor example;
    uint32_t array = kNowhere;
    int64_t offset = 0;  ///< In bytes.
  };

  struct Action {
    enum class Kind : uint8_t { Loop, Copy, Other };

    Kind kind;
    std::vector<Value> operands;  ///< The inputs, then the results.
    size_t inputs;
    /// Takes the examples of the operands. It may fail, with an empty kernel.
    std::function<kernels::BoundKernel(TensorList)> bind;
  };

  /// Nothing, if a step is not worth binding or cannot be.
  static std::optional<DryRun> of(const Block& block, const Step* first, ir::Inputs inputs);

  /// An example of each: first the inputs of the block, then the row-major arrays that it makes.
  std::vector<Tensor> arrays;
  std::vector<Action> actions;
  std::vector<Value> outputs;  ///< One for each of the block's.
};

}  // namespace eagre::engine
