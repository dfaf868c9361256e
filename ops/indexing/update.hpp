// Writing to the elements that indices choose. Every op that scatters comes down to this.
#pragma once

#include "ops/indexing/selection.hpp"

namespace eagre::ops {

using kernels::Combine;

/// A write of `values` to the elements of `target` that `indices` choose.
struct Update {
  /// The target with the values written, in new memory.
  Tensor result() const;
  /// Writes to the target itself. Unless a gradient is wanted, the cost is that of the chosen elements alone.
  void write(std::string_view op) const;

  Tensor target;
  Selection selection;
  core::SmallVector<Tensor, 2> indices;
  Tensor values;  ///< Of the target's dtype. They are broadcast to the shape of the chosen elements.
  Combine combine = Combine::Replace;
};

}  // namespace eagre::ops
