// What all losses share.
#pragma once

#include <algorithm>

#include "core/failure.hpp"
#include "core/shape.hpp"
#include "eagre/ops/loss.hpp"
#include "eagre/ops/reduction.hpp"

namespace eagre::ops {

inline Tensor reduced(const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::None) return losses;
  return reduction == Reduction::Mean ? mean(losses) : sum(losses);
}

/// One operand may be broadcast to the other. Shapes that would both grow are a slip.
inline void refuse_all_pairs(std::string_view op, const Tensor& self, const Tensor& target) {
  if (self.sizes() == target.sizes()) return;
  const core::Shape both = core::broadcast_shapes(op, self.sizes(), target.sizes());
  if (core::product(both) > std::max(self.numel(), target.numel())) {
    fail(op, "an input of shape ", self.sizes(), " and a target of shape ", target.sizes(),
         " would be compared in every pair, as ", both,
         "; give them one shape with squeeze or unsqueeze, or expand both");
  }
}

}  // namespace eagre::ops
