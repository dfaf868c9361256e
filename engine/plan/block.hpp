// Stretches of a plan that can be bound to their shapes, and the bindings that each has so far.
//
// A plan serves all sizes, so a block is bound to a set of shapes once that recurs. Shapes that do not, and
// all beyond the first few, run step by step. Either way gives the same bits.
#pragma once

#include <array>
#include <atomic>

#include "engine/plan/plan.hpp"

namespace eagre::engine {

struct BoundBlock;

class Block {
 public:
  /// Of all bindings together. They go with their plans.
  static constexpr size_t kCapacityBytes = size_t{8} << 20U;

  explicit Block(ArrayRef<Step> steps);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  /// Null if the steps, which begin at `first`, have to run one by one for these values of `inputs`.
  const BoundBlock* bound_to(const Step* first, ir::Inputs values) const;

  size_t size;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;  ///< The slots that it fills for later steps.
  std::vector<Operand> expired;  ///< The inputs that no later step reads.

 private:
  // Layers of several sizes share one plan.
  static constexpr size_t kMostBindings = 8;

  struct Binding;

  bool recurs(ir::Inputs values) const;

  // They only grow, so that any thread can look through them without a lock.
  mutable std::array<std::atomic<const Binding*>, kMostBindings> bindings_{};
  mutable std::array<std::atomic<uint64_t>, kMostBindings> sightings_{};
  mutable std::atomic<uint32_t> sighted_ = 0;
};

/// Sets `block` in the first step of each stretch among `steps` that is worth binding.
void find_blocks(std::span<Step> steps);

}  // namespace eagre::engine
