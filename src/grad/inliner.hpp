#pragma once

#include "ir/pass.hpp"

namespace eagre::autodiff {

/// Copies the body of `callee` to the place of `builder`, along with the graphs nested in it, and returns its
/// result for `arguments`.
ir::Node* inline_body(ir::Builder& builder, const ir::FuncGraph& callee, ArrayRef<ir::Node*> arguments);

/// Replaces each call of a known graph by its body, unless it is recursive or marked `keep_as_call`.
void inline_calls(ir::FuncGraph& root);

}  // namespace eagre::autodiff
