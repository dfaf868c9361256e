// The last layer of a language model and its loss, as one op.
#pragma once

#include "eagre/ops/loss.hpp"

namespace eagre {

/// The options of `linear_cross_entropy`.
struct LinearCrossEntropyOptions {
  Tensor linear_bias;
  Reduction reduction = Reduction::Mean;
  int64_t ignore_index = -100;  ///< A row with this target does not count.
};

/// The cross-entropy of the logits `linear(input, linear_weight, linear_bias)`, for an input `[..., width]`
/// and int64 targets `[...]`. It works through the classes in blocks, so neither it nor its gradient ever
/// holds all the logits, unless `create_graph` records them. The loss of 16-bit tensors is float32.
Tensor linear_cross_entropy(const Tensor& input, const Tensor& linear_weight, const Tensor& target,
                            const LinearCrossEntropyOptions& options = {});

}  // namespace eagre
