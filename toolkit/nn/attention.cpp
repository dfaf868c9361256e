#include "eagre/nn/attention.hpp"

#include <array>
#include <limits>

#include "eagre/nn/init.hpp"
#include "eagre/ops.hpp"
#include "toolkit/nn/layer_setup.hpp"

namespace eagre::nn {
namespace {

constexpr std::string_view kLayer = "MultiheadAttention";
constexpr double kHidden = -std::numeric_limits<double>::infinity();

Parameter projection(int64_t rows, int64_t columns) {
  return Parameter(init::xavier_uniform_(empty({rows, columns})));
}

void check_shapes(const Tensor& query, const Tensor& key, const Tensor& value, int64_t batch_dim) {
  const int64_t rank = query.dim();
  const bool ranks_fit = (rank == 2 || rank == 3) && key.dim() == rank && value.dim() == rank;
  if (ranks_fit && key.sizes().slice(0, rank - 1) == value.sizes().slice(0, rank - 1) &&
      (rank == 2 || query.size(batch_dim) == key.size(batch_dim)))
    return;
  fail(kLayer,
       "expected a query, key and value of 2 or 3 dims with one batch size, and as many values as keys, got ",
       query.sizes(), ", ", key.sizes(), " and ", value.sizes());
}

// The sum of all masks, which broadcasts to [batch, heads, queries, keys], or nothing if there is none.
Tensor score_bias(const AttentionArguments& arguments, bool includes_causal, const Tensor& q,
                  const Tensor& k) {
  const int64_t batch = q.size(0), heads = q.size(1), queries = q.size(2), keys = k.size(2);
  Tensor bias;
  const auto add_mask = [&](const Tensor& mask) {
    if (mask.dtype() != kBool && !mask.is_floating_point())
      fail(kLayer, "expected a bool or float mask, got ", mask.dtype());
    const Tensor term = mask.dtype() == kBool ? zeros(mask.sizes(), q.dtype()).masked_fill(mask, kHidden)
                                              : mask.to(q.dtype());
    bias = bias.defined() ? bias + term : term;
  };
  if (const Tensor& mask = arguments.attn_mask; mask.defined()) {
    if (!(mask.sizes() == IntArrayRef{queries, keys}) &&
        !(mask.sizes() == IntArrayRef{batch * heads, queries, keys})) {
      fail(kLayer, "expected an attn_mask of shape ", IntArrayRef{queries, keys}, " or ",
           IntArrayRef{batch * heads, queries, keys}, ", got ", mask.sizes());
    }
    add_mask(mask.dim() == 2 ? mask : mask.reshape({batch, heads, queries, keys}));
  }
  if (const Tensor& mask = arguments.key_padding_mask; mask.defined()) {
    if (!(mask.sizes() == IntArrayRef{batch, keys}) && (batch != 1 || !(mask.sizes() == IntArrayRef{keys})))
      fail(kLayer, "expected a key_padding_mask of shape ", IntArrayRef{batch, keys}, ", got ", mask.sizes(),
           mask.sizes() == IntArrayRef{keys, batch}
               ? "; it is [batch, keys], so check the layer's batch_first"
               : "");
    add_mask(mask.reshape({batch, 1, 1, keys}));
  }
  if (includes_causal) add_mask(ones({queries, keys}, kBool).triu(1));
  return bias;
}

Tensor attention_weights(const Tensor& q, const Tensor& k, const Tensor& bias) {
  const Tensor scores = matmul(q * (1 / std::sqrt(static_cast<double>(q.size(3)))), k.mT());
  if (!bias.defined()) return scores.softmax(-1);
  const Tensor sees_nothing = (bias == kHidden).all(-1, /*keepdim=*/true);
  return (scores + bias.masked_fill(sees_nothing, 0)).softmax(-1).masked_fill(sees_nothing, 0);
}

}  // namespace

MultiheadAttention::MultiheadAttention(int64_t embed_dim, int64_t num_heads,
                                       MultiheadAttentionOptions options)
    : out_proj(at_least(1, kLayer, "an embed_dim", embed_dim), embed_dim, {.bias = options.bias}),
      num_heads_(at_least(1, kLayer, "num_heads", num_heads)),
      options_(options) {
  if (embed_dim % num_heads != 0)
    fail(kLayer, "cannot divide an embed_dim of ", embed_dim, " among ", num_heads, " heads");
  dropout_probability(kLayer, options.dropout);
  const int64_t key_dim = options.kdim.value_or(embed_dim), value_dim = options.vdim.value_or(embed_dim);
  if (key_dim == embed_dim && value_dim == embed_dim) {
    in_proj_weight = projection(3 * embed_dim, embed_dim);
  } else {
    q_proj_weight = projection(embed_dim, embed_dim);
    k_proj_weight = projection(embed_dim, key_dim);
    v_proj_weight = projection(embed_dim, value_dim);
  }
  if (options.add_bias_kv) {
    bias_k = Parameter(init::xavier_normal_(empty({1, 1, embed_dim})));
    bias_v = Parameter(init::xavier_normal_(empty({1, 1, embed_dim})));
  }
  if (!options.bias) return;
  in_proj_bias = Parameter(zeros(3 * embed_dim));
  init::zeros_(out_proj.bias);
}

Members MultiheadAttention::members() {
  return {{"in_proj_weight", in_proj_weight},
          {"q_proj_weight", q_proj_weight},
          {"k_proj_weight", k_proj_weight},
          {"v_proj_weight", v_proj_weight},
          {"in_proj_bias", in_proj_bias},
          {"bias_k", bias_k},
          {"bias_v", bias_v},
          {"out_proj", out_proj}};
}

std::vector<Tensor> MultiheadAttention::project(const Tensor& query, const Tensor& key,
                                                const Tensor& value) const {
  if (in_proj_weight.defined() && query.is_same(key) && key.is_same(value))
    return linear(query, in_proj_weight, in_proj_bias).chunk(3, -1);
  const std::vector<Tensor> weights = in_proj_weight.defined()
                                          ? in_proj_weight.chunk(3)
                                          : std::vector<Tensor>{q_proj_weight, k_proj_weight, v_proj_weight};
  const std::vector<Tensor> biases = in_proj_bias.defined() ? in_proj_bias.chunk(3) : std::vector<Tensor>(3);
  return {linear(query, weights[0], biases[0]), linear(key, weights[1], biases[1]),
          linear(value, weights[2], biases[2])};
}

Tensor MultiheadAttention::with_extra_keys(const Tensor& heads, const Tensor& learnt) const {
  if (!learnt.defined() && !options_.add_zero_attn) return heads;
  const std::array<int64_t, 4> sizes = {heads.size(0), num_heads_, 1, heads.size(3)};
  std::vector<Tensor> parts = {heads};
  if (learnt.defined()) parts.push_back(learnt.reshape({num_heads_, 1, heads.size(3)}).expand(sizes));
  if (options_.add_zero_attn) parts.push_back(heads.new_zeros(sizes));
  return cat(parts, 2);
}

std::tuple<Tensor, Tensor> MultiheadAttention::operator()(LocatedTensor query, const Tensor& key,
                                                          const Tensor& value,
                                                          const AttentionArguments& arguments) const {
  return Module::operator()(query, key, value, arguments);
}

std::tuple<Tensor, Tensor> MultiheadAttention::forward(const Tensor& query, const Tensor& key,
                                                       const Tensor& value,
                                                       const AttentionArguments& arguments) const {
  check_shapes(query, key, value, options_.batch_first ? 0 : 1);
  const bool is_batched = query.dim() == 3;
  const bool batch_first = options_.batch_first || !is_batched;
  std::vector<Tensor> projected = project(query, key, value);
  for (Tensor& part : projected) {
    const Tensor heads =
        (is_batched ? part : part.unsqueeze(0)).unflatten(2, {num_heads_, part.size(-1) / num_heads_});
    part = batch_first ? heads.transpose(1, 2) : heads.permute({1, 2, 0, 3});
  }
  const Tensor& q = projected[0];
  const Tensor k = with_extra_keys(projected[1], bias_k), v = with_extra_keys(projected[2], bias_v);
  const int64_t extra_keys = k.size(2) - projected[1].size(2);

  const bool has_masks = arguments.attn_mask.defined() || arguments.key_padding_mask.defined();
  const bool kernel_is_causal =
      arguments.is_causal && !arguments.need_weights && !has_masks && extra_keys == 0;
  Tensor bias = score_bias(arguments, arguments.is_causal && !kernel_is_causal, q, projected[1]);
  if (bias.defined() && extra_keys > 0) bias = pad(bias, {0, extra_keys});
  const double drop = is_training() ? options_.dropout : 0;
  Tensor weights = arguments.need_weights ? dropout(attention_weights(q, k, bias), drop) : Tensor();
  const Tensor mixed = weights.defined()
                           ? matmul(weights, v)
                           : scaled_dot_product_attention(q, k, v, bias, drop, kernel_is_causal);

  const Tensor output =
      out_proj((batch_first ? mixed.transpose(1, 2) : mixed.permute({2, 0, 1, 3})).flatten(2));
  if (weights.defined() && arguments.average_attn_weights) weights = weights.mean(1);
  if (is_batched) return {output, weights};
  return {output.squeeze(0), weights.defined() ? weights.squeeze(0) : weights};
}

}  // namespace eagre::nn
