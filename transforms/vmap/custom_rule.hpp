// Custom ops under `vmap`.
#pragma once

#include "eagre/custom_op.hpp"
#include "transforms/vmap/batch_interpreter.hpp"

namespace eagre::engine {

/// Makes `rule`, mapped over the samples, the gradient of the batches behind `outputs`, which were computed
/// from `inputs` with recording off. Returns samples of the new batches, and the caller gives those their
/// history.
std::vector<Tensor> map_custom_rule(BatchInterpreter& level, std::string_view name, TensorList inputs,
                                    TensorList outputs, const autograd::BackwardFunction& rule);

}  // namespace eagre::engine
