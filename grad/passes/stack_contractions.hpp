// The gradient of a matrix that many products used is a sum of `contract_rows`. A term of a few rows costs a
// pass over the whole matrix, so such terms are stacked into one efficient product.
#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

/// A product over this many rows runs near the machine's peak, so a term that has them is not worth copying.
inline constexpr int64_t kEfficientRows = 128;
/// A stack of this many is still in the cache, and can be multiplied while the next is being made.
inline constexpr int64_t kMostRows = 2 * kEfficientRows;

/// Does so for the sums within a graph whose examples have the sizes of every run.
void stack_contractions(ir::FuncGraph& root);

}  // namespace eagre::autodiff
