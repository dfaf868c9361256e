#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

/// Hands the terms of each sum to a `RowStack`, in a graph whose examples have the sizes of every run.
void stack_contractions(ir::FuncGraph& root);

}  // namespace eagre::autodiff
