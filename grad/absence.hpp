// Nodes for gradients that are known to be present or absent only at run time.
#pragma once

#include "ir/pass.hpp"

namespace eagre::autodiff {

/// `value` where `witness` is present, and otherwise absent.
ir::Node* if_present(ir::Builder& builder, ir::Node* value, ir::Node* witness);

/// `gradient`, or zeros like `example` where it is absent.
ir::Node* or_zeros(ir::Builder& builder, ir::Node* gradient, const Tensor& example);

/// Removes each `if_present` whose witness is certain.
ir::NodePass drop_certain_witness();

}  // namespace eagre::autodiff
