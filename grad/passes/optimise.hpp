#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

/// How the ops of a graph will run.
enum class Execution : uint8_t {
  Kernels,   ///< Straight on the kernels, so they may be merged, fused and done in place.
  Recorded,  ///< As ordinary ops that are differentiated in turn, so each stays as its rule wrote it.
};

/// The passes between DFunctor and a plan.
void optimise(ir::FuncGraph& root, Execution execution);

}  // namespace eagre::autodiff
