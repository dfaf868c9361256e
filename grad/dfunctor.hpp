// Reverse-mode differentiation as a map from graphs to graphs, after Pearlmutter and Siskind (2008).
#pragma once

#include "ir/graph.hpp"

namespace eagre::autodiff {

struct Differentiation {
  /// Some of the gradients of the graph's results may turn out to be absent.
  bool may_lack_seeds = false;
  /// A rule that is missing or cannot be traced runs late, so that it fails only if its gradient is needed.
  bool defers_failures = false;
};

/// Maps `graph` to one with the same parameters that returns its result and a *backpropagator*, and maps
/// every graph that it uses likewise.
///
/// A backpropagator takes the gradient of the result. It returns a tuple: first the *environment*, a tuple of
/// the gradients of the graph's free variables, and then the gradient of each parameter. The gradient of a
/// closure is such an environment. Only the parameters in `wanted` are differentiated.
ir::FuncGraph& dfunctor(const ir::FuncGraph& graph, ArrayRef<uint8_t> wanted, Differentiation options = {});

/// The graph that takes the gradient of each item of the tuple that `graph` returns, and then the parameters
/// of `graph`, and returns the gradients of those in `wanted`. It computes the forward values again.
ir::FuncGraph& gradient_graph(const ir::FuncGraph& graph, ArrayRef<uint8_t> wanted,
                              Differentiation options = {});

}  // namespace eagre::autodiff
