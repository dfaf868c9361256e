// A user's gradient rule, and the checks on what the functions of a user's op return.
#pragma once

#include "core/scope.hpp"
#include "eagre/custom_op.hpp"
#include "ir/primitive.hpp"

namespace eagre::engine {

/// The object in the last input of a custom op's call.
struct CustomRule {
  std::string name;
  autograd::BackwardFunction backward;
  core::Ref<core::Scope> scope;
  /// What forward computed, unrecorded, and kept. If there is any, placeholders with the inputs' histories.
  std::vector<Tensor> put_aside, sources;
};

/// `result` in memory of its own. Shared memory could be changed in place behind another tensor's history.
Tensor unshared(std::string_view op, Tensor result);

/// Gives `backward` what a rule has returned. `inputs` are those of the op's inputs that the rule has seen.
void set_checked(std::string_view op, const ir::Backward& backward, TensorList inputs,
                 std::vector<Tensor> gradients);

}  // namespace eagre::engine
