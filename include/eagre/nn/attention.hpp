#pragma once

#include "eagre/nn/linear.hpp"

namespace eagre::nn {

/// The options of `MultiheadAttention`.
struct MultiheadAttentionOptions {
  double dropout = 0;
  bool bias = true;
  bool add_bias_kv = false;     ///< Appends a learnt key and value, which no mask hides.
  bool add_zero_attn = false;   ///< Appends a key and a value of zeros, likewise.
  std::optional<int64_t> kdim;  ///< The width of the keys, if it is not `embed_dim`.
  std::optional<int64_t> vdim;  ///< The width of the values, likewise.
  bool batch_first = false;
};

/// The options of one call. A bool mask hides where it is true, and a float mask is added to the scores.
struct AttentionArguments {
  Tensor key_padding_mask;   ///< `[batch, keys]`.
  bool need_weights = true;  ///< Without the weights, the call runs the faster fused kernel.
  Tensor attn_mask;          ///< `[queries, keys]` or `[batch * heads, queries, keys]`.
  bool average_attn_weights = true;
  bool is_causal = false;  ///< Hides later keys. It needs no `attn_mask`.

  auto tensors() { return std::tie(key_padding_mask, attn_mask); }
};

/// Attention with several heads (Vaswani et al., 2017) on `[length, batch, width]` tensors. The batch dim is
/// optional. Returns the output and, if they are needed, the attention weights. A query from which every key
/// is hidden attends to nothing.
class MultiheadAttention final : public Module<MultiheadAttention> {
 public:
  MultiheadAttention(int64_t embed_dim, int64_t num_heads, MultiheadAttentionOptions options = {});

  std::tuple<Tensor, Tensor> operator()(LocatedTensor query, const Tensor& key, const Tensor& value,
                                        const AttentionArguments& arguments = {}) const;
  std::tuple<Tensor, Tensor> forward(const Tensor& query, const Tensor& key, const Tensor& value,
                                     const AttentionArguments& arguments = {}) const;
  Members members() override;

  /// The three projections are stacked in `in_proj_weight` if their inputs are equally wide.
  Parameter in_proj_weight, q_proj_weight, k_proj_weight, v_proj_weight, in_proj_bias, bias_k, bias_v;
  Linear out_proj;

 private:
  std::vector<Tensor> project(const Tensor& query, const Tensor& key, const Tensor& value) const;
  Tensor with_extra_keys(const Tensor& heads, const Tensor& learnt) const;

  int64_t num_heads_;
  MultiheadAttentionOptions options_;
};

}  // namespace eagre::nn
