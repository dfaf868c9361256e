// What the engine makes of the ops behind a loss. Asking runs no kernel and changes no gradient or plan.
#pragma once

#include <cstdint>
#include <string>

#include "eagre/tensor.hpp"

namespace eagre {

/// Says in words what `loss.backward()` will do or, once it has run, what it did: which cells run from
/// plans, why any missed the cache, what is fused, and which tensors are saved.
std::string explain(const Tensor& loss);

/// The forms that a computation takes on its way to a gradient.
enum class GraphStage : uint8_t {
  Recorded,  ///< The forward ops that the loss depends on.
  Gradient,  ///< For each segment, its gradient as the rules wrote it.
  Plan,      ///< For each segment, that gradient after the optimisation passes.
};

/// The graphs behind `loss`, in the text form of the IR.
std::string graph_text(const Tensor& loss, GraphStage stage);

/// The same for Graphviz, with cells as clusters, saved tensors in yellow and fused loops in blue.
std::string graph_dot(const Tensor& loss, GraphStage stage);

}  // namespace eagre
