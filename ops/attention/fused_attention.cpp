// Both primitives have the five tensors of `AttentionInputs` for their first inputs, and `is_causal` for
// their attribute.
#include <algorithm>

#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "eagre/runtime.hpp"
#include "kernels/loop/strided_loop.hpp"
#include "kernels/product/attention.hpp"
#include "ops/apply.hpp"
#include "ops/attention/attention.hpp"
#include "ops/batching.hpp"
#include "ops/precision.hpp"
#include "ops/product/operands.hpp"
#include "ops/product/product.hpp"
#include "ops/softmax/softmax.hpp"

namespace eagre::ops {
namespace {

using core::impl;

enum Input : uint8_t { kQuery, kKey, kValue, kMask, kScale, kOutput, kStatistics, kOutputGradient };

int64_t length_of(const Tensor& x) { return impl(x).sizes[impl(x).rank() - 2]; }
int64_t width_of(const Tensor& x) { return impl(x).sizes.back(); }

Tensor placeholder_for_heads(const Tensor& query, int64_t rows, int64_t columns, Dtype dtype) {
  core::Shape sizes(leading_sizes(query, 2));
  sizes.append({rows, columns});
  return core::placeholder(sizes, dtype, "scaled_dot_product_attention");
}

// In the order of `model`, so that heads that were split from one matrix merge again without a copy.
void allocate_heads_like(const Tensor& result, const Tensor& model) {
  const core::Shape order = core::memory_order(impl(model).sizes, impl(model).strides);
  if (order.back() != impl(model).rank() - 1) return core::allocate(result);
  core::allocate(result, core::strides_in_order(impl(result).sizes, order));
}

// The multiply-adds of one product of the scores' size, for each unit of width.
int64_t score_count(const Call& call) {
  const int64_t count = core::product(leading_sizes(call.inputs[kQuery], 1)) * length_of(call.inputs[kKey]);
  return call.attributes[0] != 0 ? count / 2 : count;
}

Tensor broadcast_mask(const Call& call) {
  const Tensor& mask = call.inputs[kMask];
  if (!mask.defined()) return mask;
  core::Shape sizes(impl(call.inputs[kQuery]).sizes);
  sizes.back() = length_of(call.inputs[kKey]);
  return core::alias(mask, sizes, kernels::broadcast_strides(mask, std::ssize(sizes)));
}

template <class Body>
void visit_attended(Dtype dtype, const Body& body) {
  is_half(dtype) ? core::visit_half(dtype, body) : core::visit_float("attention", dtype, body);
}

// Calls `body(head, position, parts)`. Threads take whole heads while each can have one, and share the rest.
template <class T, class Body>
void for_each_head(const Call& call, const Tensor& output, const Tensor& statistics, const Body& body) {
  using Wide = core::Wide<T>;
  const Tensor& query = call.inputs[kQuery];
  const Tensor& key = call.inputs[kKey];
  const Tensor& value = call.inputs[kValue];
  const Tensor mask = broadcast_mask(call);
  const auto head_at = [&](int64_t i) {
    return kernels::AttentionHead<T>{
        .queries = length_of(query),
        .keys = length_of(key),
        .key_width = width_of(key),
        .value_width = width_of(value),
        .scale = *core::data<Wide>(call.inputs[kScale]),
        .is_causal = call.attributes[0] != 0,
        .query = matrix_at<const T>(query, i),
        .key = matrix_at<const T>(key, i),
        .value = matrix_at<const T>(value, i),
        .mask = mask.defined() ? matrix_at<const Wide>(mask, i) : kernels::Matrix<const Wide>(),
        .output = matrix_at<T>(output, i),
        .statistics = matrix_at<Wide>(statistics, i)};
  };
  const int64_t heads = core::product(leading_sizes(query, 2));
  const int64_t blocks = core::ceil_div(length_of(query), kernels::query_block(length_of(query)));
  const auto parts = static_cast<int>(std::min<int64_t>(get_num_threads(), blocks));
  const int64_t shared = heads % get_num_threads() < parts ? heads % get_num_threads() : 0;
  const int64_t grain = core::grain_for(blocks * length_of(key) * (width_of(key) + width_of(value)));
  core::parallel_for(heads - shared, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(head_at(i), i, 1);
  });
  for (int64_t i = heads - shared; i < heads; ++i) body(head_at(i), i, grain > 1 ? 1 : parts);
}

// The samples are further heads.
bool batch_heads(Batching& batching) {
  auto inputs = batching.inputs();
  if (inputs[kMask].defined()) inputs[kMask] = batching.aligned(kMask);
  inputs[kScale] = batching.call.inputs[kScale];
  return batching.repeat(inputs);
}

// Further inputs: the output, the statistics, and the output's gradient. Results: the gradients of the query,
// the key and the value.
struct AttentionGradient final : Primitive {
  constexpr AttentionGradient() : Primitive("attention_gradient", {.rule = Rule::Late, .outputs = 3}) {}

  void infer(const Call& call, Outputs outputs) const override {
    for (const Input input : {kQuery, kKey, kValue})
      outputs[input] = core::placeholder_like(call.inputs[input]);
  }

  void compute(const Call& call, Outputs outputs) const override {
    for (const Input input : {kQuery, kKey, kValue}) allocate_heads_like(outputs[input], call.inputs[input]);
    visit_attended(impl(outputs[0]).dtype, [&]<class T>() {
      for_each_head<T>(
          call, call.inputs[kOutput], call.inputs[kStatistics], [&](const auto& head, int64_t i, int parts) {
            const kernels::AttentionGradients<T> gradients{
                matrix_at<const T>(call.inputs[kOutputGradient], i), matrix_at<T>(outputs[kQuery], i),
                matrix_at<T>(outputs[kKey], i), matrix_at<T>(outputs[kValue], i)};
            if constexpr (core::Half<T>) {
              kernels::attend_widened_backward(head, gradients, parts);
            } else {
              kernels::attend_backward(head, gradients, parts);
            }
          });
    });
  }

  // The results are differentiated as functions of the query, the key, the value and dy alone, so the saved
  // output gets nothing. `d_` names what the kernel computes, and `g_` the gradients of this pass.
  void gradient(const Backward& backward) const override {
    std::vector<Tensor> inputs = backward.inputs.vec();
    for (const Input input : {kQuery, kKey, kValue, kOutputGradient}) inputs[input] = widened(inputs[input]);
    const auto set = [&](Input input, const Tensor& gradient) {
      backward.set(input, to(gradient, backward.inputs[input].dtype()));
    };
    const auto given = [&](Input input) {
      return backward.output_gradients[input].defined() ? widened(backward.output_gradients[input])
                                                        : zeros_like(inputs[input]);
    };
    const Tensor& dy = inputs[kOutputGradient];
    const Tensor& scale = inputs[kScale];
    const int64_t last = dy.dim() - 1;
    const Tensor g_d_query = given(kQuery) * scale;
    const Tensor g_d_key = given(kKey) * scale;
    const Tensor g_d_value = given(kValue);

    const Tensor weights = attention_weights(
        {inputs[kQuery], inputs[kKey], inputs[kValue], inputs[kMask], scale, backward.attributes[0] != 0});
    const Tensor d_weights = batched_product(dy, false, inputs[kValue], true);
    const Tensor d_scores = softmax_gradient(d_weights, weights, last);
    const Tensor g_d_scores = batched_product(g_d_query, false, inputs[kKey], true) +
                              batched_product(inputs[kQuery], false, g_d_key, true);
    const Tensor g_d_weights = softmax_gradient(g_d_scores, weights, last);
    const Tensor g_weights = softmax_second_gradient(g_d_scores, d_weights, weights, last) +
                             batched_product(dy, false, g_d_value, true);
    const Tensor g_scores = softmax_gradient(g_weights, weights, last) * scale;

    const auto product = [](const Tensor& a, bool transpose_a, const Tensor& b) {
      return batched_product(a, transpose_a, b, false);
    };
    if (backward.wants(kQuery))
      set(kQuery, product(g_scores, false, inputs[kKey]) + product(d_scores, false, g_d_key));
    if (backward.wants(kKey))
      set(kKey, product(g_scores, true, inputs[kQuery]) + product(d_scores, true, g_d_query));
    if (backward.wants(kValue)) set(kValue, product(g_d_weights, true, dy));
    if (backward.wants(kOutputGradient))
      set(kOutputGradient, product(g_d_weights, false, inputs[kValue]) + product(weights, false, g_d_value));
  }

  int64_t flops(const Call& call) const override {
    return 2 * score_count(call) * (3 * width_of(call.inputs[kKey]) + 2 * width_of(call.inputs[kValue]));
  }

  bool batch(Batching& batching) const override { return batch_heads(batching); }
};

// Results: the output and the statistics.
struct Attention final : Primitive {
  constexpr Attention() : Primitive("attention", {.outputs = 2, .auxiliary_outputs = 1}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& query = call.inputs[kQuery];
    outputs[0] = placeholder_for_heads(query, length_of(query), width_of(call.inputs[kValue]), query.dtype());
    outputs[1] = placeholder_for_heads(query, 2, length_of(query), core::wide_dtype(query.dtype()));
  }

  void compute(const Call& call, Outputs outputs) const override {
    allocate_heads_like(outputs[0], call.inputs[kQuery]);
    core::allocate(outputs[1]);
    visit_attended(impl(outputs[0]).dtype, [&]<class T>() {
      for_each_head<T>(call, outputs[0], outputs[1], [](const auto& head, int64_t /*position*/, int parts) {
        if constexpr (core::Half<T>) {
          kernels::attend_widened(head, parts);
        } else {
          kernels::attend(head, parts);
        }
      });
    });
  }

  void gradient(const Backward& backward) const override {
    if (backward.wants(kMask)) fail(name(), "the mask did not require a gradient when this call was traced");
    const TensorList inputs = backward.inputs;
    const auto gradients = apply<AttentionGradient>(backward.attributes, inputs[kQuery], inputs[kKey],
                                                    inputs[kValue], inputs[kMask], inputs[kScale],
                                                    backward.outputs[0], backward.outputs[1], backward.dy());
    for (const Input input : {kQuery, kKey, kValue}) {
      if (backward.wants(input)) backward.set(input, gradients[input]);
    }
  }

  int64_t flops(const Call& call) const override {
    return 2 * score_count(call) * (width_of(call.inputs[kKey]) + width_of(call.inputs[kValue]));
  }

  bool batch(Batching& batching) const override { return batch_heads(batching); }
};

}  // namespace

Tensor fused_attention(const AttentionInputs& inputs) {
  return apply<Attention>(int64_t{inputs.is_causal}, inputs.query, inputs.key, inputs.value, inputs.mask,
                          inputs.scale)[0];
}

}  // namespace eagre::ops
