// The gradient rules of primitives, as pieces of graph (KPrim). A rule lives on its primitive, written in
// ordinary ops; here it is traced, or left to run late.
#pragma once

#include "ir/builder.hpp"

namespace eagre::autodiff {

/// How many of a call's results take a gradient. They come first.
inline size_t differentiable_outputs(const ir::Primitive& primitive, size_t outputs) {
  return outputs - primitive.traits().auxiliary_outputs;
}

/// For a primitive that broadcasts, the dimensions of `output` along which `input` is repeated.
core::DimSet broadcast_dims_of(const ir::Primitive& primitive, const Tensor& input, const Tensor& output);

/// Runs the rule of `primitive` on `values`: the op's inputs, its results, and the gradients of those.
std::vector<Tensor> run_rule(const ir::Primitive& primitive, IntArrayRef attributes, ArrayRef<uint8_t> wanted,
                             size_t outputs, TensorList values);

/// The values around one application, as its rule sees them.
struct RuleSite {
  const ir::Operation& application;
  ArrayRef<ir::Node*> inputs, outputs;
  /// Null where there is none.
  ArrayRef<ir::Node*> output_gradients;
  ArrayRef<uint8_t> wanted;
};

/// Adds the nodes of the rule, and returns the gradient of each input, or null. With `defers_failure`, a rule
/// that cannot be traced runs late.
ir::Nodes expand_rule(ir::Builder& builder, const RuleSite& site, bool defers_failure);

}  // namespace eagre::autodiff
