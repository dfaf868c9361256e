// Rewrites that remove work and keep every bit of the result: `0 * x` is not `0`, and no sum is regrouped.
#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

/// Whether `node` is a 0-d constant that a rewrite may read. A tensor that the traced code has captured is
/// not, since its owner may change it.
bool is_fixed_number(const ir::Node& node);

/// Turns each sum of two gradients that are certainly present into an ordinary addition.
void resolve_sums(ir::FuncGraph& root);

/// Where a rule's result is mostly zeros and only added to a sum, adds it there in place.
void accumulate_in_place(ir::FuncGraph& root);

/// Makes each shape a constant, in graphs whose examples have the sizes of every run.
void fix_shapes(ir::FuncGraph& root);

/// Removes the nodes that only steer differentiation, from graphs that will not be differentiated again.
void drop_gradient_markers(ir::FuncGraph& root);

/// Algebraic simplification.
void simplify(ir::FuncGraph& root);

/// Common-subexpression elimination. Random ops, registered kernels and late rules are never merged.
void merge_common_subexpressions(ir::FuncGraph& root);

}  // namespace eagre::autodiff
