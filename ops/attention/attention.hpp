// The two forms of attention: fused, and written in ordinary ops.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre::ops {

/// The batch sizes of the query, the key and the value are equal. If those are 16-bit floats, the mask and
/// the scale are float32.
struct AttentionInputs {
  Tensor query;
  Tensor key;
  Tensor value;
  Tensor mask;   ///< Optional. It broadcasts to the scores, and is added to them.
  Tensor scale;  ///< 0-d.
  bool is_causal = false;
};

/// Takes memory linear in the lengths. The mask gets no gradient, and no size is zero.
Tensor fused_attention(const AttentionInputs& inputs);

/// The [..., queries, keys] weights of the values, in the dtype of the scale.
Tensor attention_weights(const AttentionInputs& inputs);

}  // namespace eagre::ops
