// Attention.
#pragma once

#include "eagre/tensor.hpp"

namespace eagre {

/// `softmax(scale * query @ key.T + mask) @ value` on `[..., heads, length, width]` tensors.
/// A bool mask keeps where it is true, a float mask is added, and a fully masked row gives zeros. `scale`
/// defaults to `1 / sqrt(width)`. With `enable_gqa`, groups of query heads share a key and value head.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const Tensor& attn_mask = {}, double dropout_p = 0,
                                    bool is_causal = false, std::optional<double> scale = {},
                                    bool enable_gqa = false);

}  // namespace eagre
