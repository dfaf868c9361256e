// Rules that run at each backward pass. Their ops are known only then, so their own gradient is late too: it
// runs the rule again with recording on, and differentiates the records.
#pragma once

#include "grad/rule.hpp"

namespace eagre::autodiff {

/// `run_rule` on the inputs of a `LateRule` node. If no result has a gradient, then no input has.
std::vector<Tensor> run_late_rule(const ir::Primitive& primitive, IntArrayRef attributes,
                                  ArrayRef<uint8_t> wanted, TensorList values);

/// Adds the gradient of a `LateRule` node, and returns that of each of its inputs, or null.
ir::Nodes differentiate_late_rule(ir::Builder& builder, const RuleSite& site);

}  // namespace eagre::autodiff
