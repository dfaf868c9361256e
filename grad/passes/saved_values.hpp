// The forward values that gradient rules read.
#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

/// An input or a result of an op. Slots count the inputs, then the results.
struct SavedSlot {
  int32_t origin = 0;
  int32_t slot = 0;
  bool reads_data = true;  ///< Otherwise only its shape is read.
};

/// What the rules in a gradient graph read, in order of origin and slot. The graph has no dead code.
std::vector<SavedSlot> values_read(const ir::FuncGraph& gradient);

/// Makes a gradient graph take the `saved` values, which include all that it reads, after its first `seeds`
/// parameters. The forward computation and its parameters go.
void replace_saved_values(ir::FuncGraph& gradient, size_t seeds, ArrayRef<SavedSlot> saved);

}  // namespace eagre::autodiff
