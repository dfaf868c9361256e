// Custom ops under `jit`.
#pragma once

#include "transforms/jit/trace.hpp"

namespace eagre::engine {

/// Takes the results of an op and their gradients, and returns a gradient for each input.
using TracedRule = core::FunctionRef<std::vector<Tensor>(TensorList outputs, TensorList gradients)>;

/// Makes `rule` the gradient of `outputs`, which were computed from `inputs` with recording off. The caller
/// gives the results their history.
std::vector<Tensor> trace_custom_rule(Trace& trace, TensorList inputs, TensorList outputs, TracedRule rule);

}  // namespace eagre::engine
