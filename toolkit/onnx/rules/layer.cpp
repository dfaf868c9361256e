// Products, normalisation and attention.
#include <cmath>

#include "eagre/ops/creation.hpp"
#include "ops/normalization/norm.hpp"
#include "toolkit/onnx/translation.hpp"

namespace eagre::onnx {
namespace {

using ops::NormKind;

// An input, with its last two dimensions swapped if `is_turned`.
Wire factor(const Call& call, size_t input, bool is_turned) {
  const size_t rank = call.rank(input);
  return is_turned ? move_dims(call[input], rank, rank - 1, rank - 2) : call[input];
}

Wire linear(const Call& call) {
  if (call.rank(0) == 2 && is_floating_point(call[0].dtype))
    return node("Gemm", {call[0], call[1], call[2]}, {{"transB", call.attribute(0)}});
  const Wire product = node("MatMul", {call[0], factor(call, 1, call.attribute(0) != 0)});
  return call.has(2) ? product + call[2] : product;
}

Wire batched_product(const Call& call) {
  return node("MatMul", {factor(call, 0, call.attribute(0) != 0), factor(call, 1, call.attribute(1) != 0)});
}

Wire contract_rows(const Call& call) {
  const auto rows = [&](size_t input) { return node("Flatten", call[input], {{"axis", -1}}); };
  return node("MatMul", {permute(rows(0), {1, 0}), rows(1)});
}

Wire distances(const Call& call) {
  const Wire differences = unsqueeze(call[0], -2) - unsqueeze(call[1], -3);
  return node("Sqrt", reduce("ReduceSum", differences * differences, {-1}, false));
}

// As a batch norm, which a runtime folds into the convolution before it.
Wire scale_channels(const Call& call) {
  const Wire variance = call.builder.constant(ones(call.fixed(call.sizes(2)), call[0].dtype));
  return node("BatchNormalization", {call[0], call[2], call[3], call[1], variance}, {{"epsilon", 0.0F}});
}

Wire norm(const Call& call) {
  enum Input : uint8_t { kX, kWeight, kShape, kEpsilon, kBias };
  if (call.wants(1) || call.wants(2)) call.refuse("its statistics are used; call eval() first");
  const auto kind = static_cast<NormKind>(call.attribute(0));
  // Sets, samples, groups, the channels of a group, and the elements of a channel.
  const Sizes& shape = call.sizes(kShape);
  const bool is_last_dim = kind != NormKind::Channels && call.sizes(kX).back() == shape[3];
  Wire x = is_last_dim ? call[kX] : reshape(call[kX], shape);

  const auto epsilon = call.number(kEpsilon);
  if (is_last_dim && kind == NormKind::Rows && x.dtype == kFloat32 && epsilon && call.has(kWeight)) {
    Wires inputs{x, call[kWeight]};
    if (call.has(kBias)) inputs.push_back(call[kBias]);
    return node("LayerNormalization", inputs, {{"epsilon", static_cast<float>(*epsilon)}});
  }
  const auto average = [&](Wire values) {
    return reduce("ReduceMean", values, is_last_dim ? Integers{-1} : Integers{1, 3, 4}, true);
  };
  const auto per_channel = [&](Input input) {
    return is_last_dim ? call[input] : reshape(call[input], {shape[2], shape[3], 1});
  };
  if (kind != NormKind::RowsAboutZero) x = x - average(x);
  x = x / node("Sqrt", average(x * x) + cast(call[kEpsilon], x.dtype));
  if (call.has(kWeight)) x = x * per_channel(kWeight);
  if (call.has(kBias)) x = x + per_channel(kBias);
  return is_last_dim ? x : reshape(x, call.sizes(kX));
}

Wire attention(const Call& call) {
  enum Input : uint8_t { kQuery, kKey, kValue, kMask, kScale };
  constexpr double kMasked = -HUGE_VAL;
  if (call.wants(1)) call.refuse("it is part of a gradient");
  const auto positions = [&](Input input) {
    return call.builder.range(call.sizes(input)[call.rank(input) - 2]);
  };
  Wire scores = node("MatMul", {call[kQuery] * call[kScale], factor(call, kKey, true)});
  if (call.attribute(0) != 0)
    scores = where(unsqueeze(positions(kQuery), 1) < positions(kKey), kMasked, scores);
  if (call.has(kMask)) scores = scores + call[kMask];
  Wire weights = node("Softmax", scores);
  if (call.has(kMask)) {
    // A query that sees no key gives zeros.
    const Wire sees_nothing = reduce("ReduceMin", widened(equal(scores, kMasked)), {-1}, true);
    weights = where(cast(sees_nothing, kBool), 0, weights);
  }
  return node("MatMul", {weights, call[kValue]});
}

}  // namespace

Rules layer_rules() {
  return {{"linear", linear},      {"batched_product", batched_product}, {"contract_rows", contract_rows},
          {"cdist", distances},    {"scale_channels", scale_channels},   {"norm", norm},
          {"attention", attention}};
}

}  // namespace eagre::onnx
