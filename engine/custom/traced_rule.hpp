#pragma once

#include "eagre/custom_op.hpp"
#include "ir/primitive.hpp"

namespace eagre::engine {

/// The ops that the rule of a registered primitive applied in one run. The numbers, sizes and tensors that
/// it used besides its arguments are no part of it, so one plan serves all their values.
class TracedRule {
 public:
  /// Runs the rule of `op` on placeholders like `inputs` and `result`, and appends what else it used to
  /// `constants`.
  TracedRule(const autograd::PrimitiveDefinition& op, TensorList inputs, const Tensor& result,
             std::vector<Tensor>& constants);

  /// Applies the ops again, and returns what the rule would.
  std::vector<Tensor> replay(TensorList inputs, const Tensor& result, const Tensor& gradient,
                             TensorList constants) const;

  bool operator==(const TracedRule&) const = default;

 private:
  class Tracer;

  // The values are the inputs, the result, its gradient and then the results of each step. A constant is the
  // complement of its index, and the first one stands for whatever is undefined.
  using Operand = int64_t;

  struct Step {
    bool operator==(const Step&) const = default;

    const ir::Primitive* primitive;
    std::vector<int64_t> attributes;
    std::vector<Operand> operands;
    size_t results;
  };

  std::vector<Step> steps_;
  std::vector<Operand> gradients_;
};

}  // namespace eagre::engine
