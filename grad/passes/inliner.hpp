#pragma once

#include "ir/pass.hpp"

namespace eagre::autodiff {

/// Copies the body of `callee` to the place of `builder`, along with the graphs nested in it, and returns its
/// result for `arguments`.
ir::Node* inline_body(ir::Builder& builder, const ir::FuncGraph& callee, ArrayRef<ir::Node*> arguments);

/// The free variables of `graph` that are not constants.
std::vector<ir::Node*> captures_of(const ir::FuncGraph& graph);

/// Copies `graph`, and every graph that it uses, to `manager`. Its `captures_of` become further parameters,
/// so if it has any it must not be recursive.
ir::FuncGraph& copy_closed(const ir::FuncGraph& graph, ir::Manager& manager);

/// Replaces each call of a known graph by its body, unless it is recursive or fused.
void inline_calls(ir::FuncGraph& root);

}  // namespace eagre::autodiff
