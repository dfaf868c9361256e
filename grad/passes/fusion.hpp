// Finds elementwise nodes of one shape, and the column sums that end them, and moves each such group into a
// graph of its own, which runs as one loop over tiles.
#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

void fuse_loops(ir::FuncGraph& root);

/// The groups of nodes that `fuse_loops` would make of `graph`.
std::vector<std::vector<ir::Node*>> find_loops(const ir::FuncGraph& graph);

/// Whether `node` is an elementwise application that a loop can run.
bool is_loop_body(const ir::Node& node);

/// Whether an input of an elementwise application has the shape of the result, going by its example. Sizes
/// are bound at run time, so a fused loop checks this before it relies on it.
bool is_full_input(const ir::Node& node, size_t input);

/// For a sum over the leading dimensions and not all of them, their number. Otherwise 0.
int64_t summed_leading_dims(const ir::Node& node);

}  // namespace eagre::autodiff
