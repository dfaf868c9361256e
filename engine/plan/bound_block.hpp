// Some steps of a plan, for one set of shapes, as a list of calls on addresses.
//
// No shape rule runs and no loop is laid out. A view is an offset, and a value that stays within the block
// has no header: it lies in the thread's arena, or in the very part of a `cat` that it will become.
#pragma once

#include <optional>

#include "engine/plan/plan.hpp"
#include "kernels/loop/bound_kernel.hpp"

namespace eagre::engine {

struct BoundBlock {
  /// It stays in the second-level cache from one block to the next.
  static constexpr int64_t kArenaBytes = int64_t{256} << 10U;

  /// The arrays are the inputs of the block, then those that it makes, and last the arena.
  struct Address {
    uint32_t array = 0;
    int64_t offset = 0;  ///< In bytes.
  };

  struct Call {
    kernels::BoundKernel kernel;
    core::SmallVector<Address, 4> operands;
  };

  /// A value that leaves the block.
  struct Result {
    enum class Kind : uint8_t { Integers, View, WholeArray };

    Kind kind;
    Operand slot;
    Tensor model;  ///< The integers, or a placeholder.
    core::Shape strides;
    Address address;
  };

  /// Puts the results in their `slots`. Returns false, having done nothing, if this thread has no arena free.
  bool try_run(ir::Inputs inputs, Tensor* slots) const;
  size_t bytes() const;

  std::vector<Tensor> made;  ///< Placeholders of the row-major arrays that outlive the block.
  std::vector<Call> calls;
  std::vector<Result> results;  ///< Views come before the arrays that they look at.
};

/// Binds the steps of `block`, which begin at `first`, to the shapes and strides of `inputs`. Fails where an
/// array is so large, or so laid out, that its steps do as well one by one.
std::optional<BoundBlock> bind(const Block& block, const Step* first, ir::Inputs inputs);

}  // namespace eagre::engine
