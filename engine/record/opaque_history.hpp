// Histories for values that come from a place without records.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::engine {

/// What hides how a value was computed.
enum class HiddenBy : uint8_t { Interpreter, CustomRule };

/// Makes `value` require a gradient. A backward pass that has to go through it to one of its `sources` fails,
/// and one that wants only other gradients ends there.
void record_opaque(Tensor& value, TensorList sources = {}, HiddenBy cause = HiddenBy::Interpreter);

}  // namespace eagre::engine
