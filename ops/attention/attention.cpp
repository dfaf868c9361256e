#include "ops/attention/attention.hpp"

#include <cmath>
#include <limits>

#include "eagre/ops.hpp"
#include "ops/apply.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"
#include "ops/product/product.hpp"
#include "ops/softmax/softmax.hpp"

namespace eagre {
namespace {

constexpr std::string_view kOp = "scaled_dot_product_attention";
constexpr double kMasked = -std::numeric_limits<double>::infinity();

// The fused kernel has a vector lane for each query. A few queries against many keys would leave most idle.
constexpr int64_t kFewestFusedQueries = 4;
constexpr int64_t kMostFusedKeys = 32;

void check_operands(const Tensor& query, const Tensor& key, const Tensor& value) {
  if (query.dim() < 2 || key.dim() < 2 || value.dim() < 2 || query.size(-1) != key.size(-1) ||
      key.size(-2) != value.size(-2)) {
    fail(
        kOp,
        "expected a query [..., queries, width], a key [..., keys, width] and a value [..., keys, any], got ",
        query.sizes(), ", ", key.sizes(), " and ", value.sizes());
  }
  ops::check_softmax_dtype(kOp, query.dtype());
  for (const Tensor* other : {&key, &value})
    ops::check_factor_dtypes(kOp, ops::lowered_dtype(query.dtype()), ops::lowered_dtype(other->dtype()));
}

Tensor repeat_heads(const Tensor& shared, const Tensor& query) {
  if (query.dim() < 3 || shared.dim() < 3 || shared.size(-3) == 0 || query.size(-3) % shared.size(-3) != 0)
    fail(kOp, "with enable_gqa, the heads of ", shared.sizes(), " must divide those of the query ",
         query.sizes());
  const int64_t group = query.size(-3) / shared.size(-3);
  return group == 1 || shared.size(-3) == 1 ? shared : repeat_interleave(shared, group, -3);
}

void refuse_groups(const Tensor& query, const Tensor& shared) {
  if (query.dim() < 3 || shared.dim() < 3) return;
  const int64_t heads = query.size(-3), fewer = shared.size(-3);
  if (fewer > 1 && heads > fewer && heads % fewer == 0) {
    fail(kOp, "the query ", query.sizes(), " has ", heads, " heads, but the key or value ", shared.sizes(),
         " has ", fewer, "; set enable_gqa for groups of query heads to share one");
  }
}

void broadcast_batches(ops::AttentionInputs& inputs) {
  const auto operands = {&inputs.query, &inputs.key, &inputs.value};
  core::Shape batch;
  for (const Tensor* operand : operands)
    batch = core::broadcast_shapes(kOp, batch, ops::leading_sizes(*operand, 2));
  for (Tensor* operand : operands) *operand = ops::expand_batch(*operand, batch);
}

Tensor additive_mask(const Tensor& mask, const Tensor& query, const Tensor& key) {
  core::Shape scores(query.sizes());
  scores.back() = key.size(-2);
  if (!core::broadcasts_to(mask.sizes(), scores))
    fail(kOp, "a mask of shape ", mask.sizes(), " does not broadcast to the scores' ", scores);
  const Dtype dtype = core::wide_dtype(query.dtype());
  if (mask.dtype() == kBool) return where(mask, core::constant(0, dtype), kMasked);
  if (ops::lowered_dtype(mask.dtype()) != query.dtype() && mask.dtype() != kFloat32)
    fail(kOp, "expected a bool or ", query.dtype(), " mask, got ", mask.dtype());
  return to(mask, dtype);
}

}  // namespace

Tensor ops::attention_weights(const AttentionInputs& inputs) {
  Tensor scores = batched_product(widened(inputs.query) * inputs.scale, false, widened(inputs.key), true);
  if (inputs.is_causal)
    scores = masked_fill(scores, unsqueeze(arange(scores.size(-2)), 1) < arange(scores.size(-1)), kMasked);
  if (!inputs.mask.defined()) return softmax(scores, -1);
  scores = std::move(scores) + inputs.mask;
  const Tensor sees_nothing = all(scores == kMasked, -1, true);
  return masked_fill(softmax(masked_fill(scores, sees_nothing, 0), -1), sees_nothing, 0);
}

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const Tensor& attn_mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa) {
  check_operands(query, key, value);
  if (!(dropout_p >= 0 && dropout_p <= 1)) fail(kOp, "expected a dropout_p from 0 to 1, got ", dropout_p);
  ops::AttentionInputs inputs{
      .query = ops::lowered(query),
      .key = enable_gqa ? repeat_heads(ops::lowered(key), query) : ops::lowered(key),
      .value = enable_gqa ? repeat_heads(ops::lowered(value), query) : ops::lowered(value),
      .scale = core::constant(scale.value_or(1 / std::sqrt(static_cast<double>(query.size(-1)))),
                              core::wide_dtype(query.dtype())),
      .is_causal = is_causal};
  refuse_groups(query, inputs.key);
  refuse_groups(query, inputs.value);
  broadcast_batches(inputs);
  if (attn_mask.defined()) inputs.mask = additive_mask(attn_mask, inputs.query, inputs.key);

  const bool is_empty = inputs.query.numel() == 0 || inputs.value.numel() == 0;
  const bool is_decoding = query.size(-2) < kFewestFusedQueries && key.size(-2) > kMostFusedKeys;
  if (dropout_p == 0 && !is_empty && !is_decoding && !ops::is_tracked(inputs.mask))
    return ops::fused_attention(inputs);
  const Tensor weights = dropout(ops::attention_weights(inputs), dropout_p);
  return to(ops::batched_product(weights, false, ops::widened(inputs.value), false), inputs.value.dtype());
}

}  // namespace eagre
