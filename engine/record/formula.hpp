#pragma once

#include "engine/record/signature.hpp"
#include "ir/builder.hpp"

namespace eagre::engine {

/// How an array follows from one other, its source, by a short chain of arithmetic with single numbers.
struct Formula {
  /// Each `Number` is the next of `numbers`.
  enum class Operand : uint8_t { Source, Previous, Number };

  struct Step {
    core::Ref<const Signature> signature;
    core::SmallVector<Operand, 2> operands;
  };

  Tensor evaluate(const Tensor& source) const;
  /// Adds the steps to a graph, with a new parameter for each number.
  ir::Node* build(ir::Builder& builder, ir::Node& source) const;
  /// All that `build` depends on.
  std::vector<uint64_t> description() const;

  std::vector<Step> steps;
  std::vector<Tensor> numbers;
};

}  // namespace eagre::engine
