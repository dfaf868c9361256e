#include "onnx_check/cases.hpp"

#include "pytorch_check/case_forms.hpp"

namespace pytorch_check {
namespace {

using List = std::vector<Tensor>;
using indexing::Slice;

constexpr auto kCube = "randn(3, 4, 6)", kPair = "randn(3, 5), randn(3, 5)";

Case titled(std::string title, std::string inputs, List (*forward)(TensorList)) {
  Case item = function(std::move(inputs), std::move(title), forward);
  item.twin.clear();
  return item;
}

List arithmetic(TensorList x) {
  const Tensor &a = x[0], &b = x[1];
  const Tensor unit = a.sigmoid(), wide = b.abs() + 0.5;
  return {add(a, b, 3),
          addcmul(a, a, b, 2),
          addcdiv(a, b, wide, 2),
          lerp(a, b, 0.3),
          fmod(a, wide),
          remainder(a, -wide),
          a.trunc(),
          a.frac(),
          floor_divide(a, wide),
          a.floor(),
          a.ceil(),
          div(a, wide, "trunc"),
          a.round(),
          a.sign(),
          -a,
          a.pow(2),
          a.pow(3),
          a.pow(4),
          wide.pow(-2),
          wide.pow(-1),
          wide.pow(-0.5),
          wide.pow(0.5),
          wide.pow(a),
          wide.rsqrt(),
          hypot(a, b),
          atan2(a, b),
          wide.reciprocal(),
          exp2(a),
          expm1(a),
          log2(wide),
          log10(wide),
          log1p(wide),
          logit(unit),
          xlogy(a, wide),
          logaddexp(a, b),
          erf(a),
          erfc(a),
          sin(a),
          cos(a),
          tan(unit),
          asin(unit),
          acos(unit),
          atan(a),
          sinh(a),
          cosh(a),
          asinh(a),
          acosh(wide + 1),
          atanh(unit),
          maximum(a, b),
          minimum(a, b),
          a.clamp_min(0.2),
          a.clamp_max(-0.1),
          a.clamp(-1, 0.5),
          a.clamp(-wide, wide)};
}

List logic(TensorList x) {
  const Tensor &a = x[0], &b = x[1];
  const Tensor p = a > 0, q = b <= 0, odd = a.log() / p;
  return {a == a.abs(),  a != a.abs(),
          a < b,         a >= b,
          p & q,         p | q,
          p ^ q,         !p,
          p + q,         where(p, q, p),
          isnan(odd),    isinf(1 / a.relu()),
          isfinite(odd), nan_to_num(odd),
          p.any(1),      q.all(1),
          p.sum(1),      a.masked_fill(q, 2),
          p.tril(1),     pad(p, {1, 1})};
}

List integers(TensorList x) {
  const Tensor &a = x[0], bytes = (a.abs() * 9).to(kUInt8);
  return {a * 3 - 1,
          remainder(a, 4),
          fmod(a, 4),
          floor_divide(a, -4),
          div(a, 4, "trunc"),
          a / 4,
          a.relu(),
          a.clamp(-2, 3),
          a.abs(),
          a.amax(1),
          a.argmin(1),
          a.cumsum(1),
          a.to(kInt32) + 1,
          bytes + bytes * 2,
          bytes.amax(1),
          bytes / 255.0,
          one_hot(a.abs(), 10),
          matmul(a, ones({5, 2}, kInt64))};
}

List shapes(TensorList x) {
  const Tensor& a = x[0];
  const List parts = a.split_with_sizes({1, 3}, 1);
  return {a.view({a.size(0), -1}),
          a.flatten(),
          a.flatten(0, 1),
          a.permute({2, 0, 1}),
          a.unsqueeze(1).expand({-1, 2, -1, -1}),
          a.slice(2, 1, 6, 2),
          a.select(1, -1),
          a[-1],
          a.slice(0, 1),
          parts[1],
          cat({a, a * 2}),
          stack({a, -a}, 1),
          cat({a, -a}).chunk(2)[1],
          a.flip({0, 2}),
          a.roll(2, 2),
          a.diagonal(1, 1, 2),
          a.unfold(2, 3, 2),
          a.triu(-1),
          a.repeat({2, 1, 2}),
          a.repeat_interleave(2, 1),
          a};
}

List sizes_as_numbers(TensorList x) {
  const Tensor& a = x[0];
  const int64_t batch = a.size(0);
  const Tensor token = linspace(0, 1, 6).view({1, 1, 6}), rows = a.flatten(1);
  return {a / batch,
          a.exp() * batch,
          a.mean(0),
          a.mean(),
          a.var({0, 1}),
          zeros({batch, 2}),
          cat({token.repeat({batch, 1, 1}), a}, 1),
          a.index({arange(batch), a.select(2, 0).argmax(1)}),
          arange(1, 2 * batch + 1, kFloat32),
          eye(batch),
          matmul(rows, rows.t()).diagonal(),
          rows.t().contiguous().softmax(0),
          empty({batch, 4, 6}).copy_(a)};
}

List reductions(TensorList x) {
  const Tensor& a = x[0];
  const auto [largest, where_largest] = a.max(2);
  const auto [best, where_best] = a.topk(2, 2);
  return {a.sum({1, 2}), a.sum(1, true), a.prod(2),         a.std(2),     a.norm(2, 1),
          a.norm(3, 2),  a.amin({0, 1}), a.logsumexp(1),    a.argmax(),   largest,
          where_largest, best,           where_best,        a.argsort(1), std::get<0>(a.median(2)),
          a.cumsum(0),   normalize(a),   a.sum().softmax(0)};
}

List products(TensorList x) {
  const Tensor& a = x[0];
  const Tensor table = linspace(-1, 1, 180).view({30, 6}).sin();
  return {matmul(a, a.mT()),   matmul(a, table.t()),           matmul(table.slice(1, 2), a),
          matmul(a, table[0]), einsum("bij,bik->bjk", {a, a}), outer(a.sum({1, 2}), table[1]),
          cdist(a, table)};
}

List reads(TensorList x) {
  const Tensor &a = x[0], &i = x[1];
  return {a.gather(1, i.unsqueeze(2).expand({-1, -1, 6})),
          a.index_select(2, i[0]),
          a.index({Slice(), i[0], i[0] - 4}),
          a.unsqueeze(2).index({Slice(), i, Slice(), i}),
          a.index({Slice(), i.sum() % 4}),
          a.take(i),
          a.take_along_dim(i.unsqueeze(2) - 4, 1)};
}

List writes(TensorList x) {
  const Tensor &a = x[0], &i = x[1];
  const Tensor spread = i.unsqueeze(2).expand({-1, -1, 6});
  const Tensor patched = a * 1, turned = a.transpose(0, 2) * 1, filled = zeros({a.size(0), 3, 6}),
               row = patched.select(1, 1);
  patched.slice(2, 1, 5, 2).mul_(3);
  patched.index_put_({Slice(), 0}, a.select(1, 3));
  turned[2].fill_(7);
  for (int64_t step = 0; step < 3; ++step) filled.select(1, step).copy_(a.select(1, step) + step);
  return {patched,
          row,
          turned,
          filled,
          a.scatter(1, spread, 2),
          a.scatter_add(1, spread, a),
          a.scatter_reduce(1, spread, a, "prod"),
          a.index_add(1, i[0], a.slice(1, 0, 2)),
          a.index_fill(2, i[0], 5),
          a.index_put({arange(a.size(0)), i.select(1, 0)}, a.select(1, 0))};
}

List windows(TensorList x) {
  const Tensor& a = x[0];
  const auto [maxima, places] = max_pool2d_with_indices(a, 3, 2, 1);
  return {maxima,
          places,
          std::get<1>(adaptive_max_pool2d(a, {2, 3})),
          max_pool2d(a, 2, 3, 1, 4, true),
          avg_pool2d(a, 3, 2, 1, true),
          avg_pool2d(a, 2, 2, 0, false, true, 3),
          adaptive_avg_pool2d(a, {3, 4}),
          interpolate(a, {4, 13}, {}, "nearest-exact"),
          interpolate(a, {4, 5}, {}, "area"),
          conv_transpose2d(a, ones({4, 1, 2, 2}), {}, 1, 0, 2, 1, 3),
          conv2d(a, ones({1, 4, 2, 2}), {}, 4)};
}

List attentions(TensorList x) {
  const Tensor &query = x[0], &key = x[1], &mask = x[2];
  return {scaled_dot_product_attention(query, key, -key, mask, 0, false, 0.7, true),
          scaled_dot_product_attention(query, key, -key, {}, 0, true, {}, true)};
}

List halves(TensorList x) {
  const Tensor weight = linspace(-1, 1, 15, kBFloat16).view({3, 5});
  return {linear(x[0], weight.to(kFloat32)), x[0].to(kBFloat16).to(kFloat32), x[0].to(kFloat16),
          x[1].flip(1).to(kFloat32)};
}

// The angles of rotary embeddings are taken so.
List doubles(TensorList x) {
  const Tensor a = x[0].to(kFloat64), angles = a * pow(100.0, arange(5, kFloat64) / -5);
  return {angles.sin(), angles.cos(), matmul(a, a.t()).softmax(1), layer_norm(a, 5), a.relu().sum(1)};
}

List branches(TensorList x) {
  const Tensor& a = x[0];
  const std::vector<std::function<Tensor(const Tensor&)>> layers{
      [](const Tensor& y) { return y.sin(); }, [](const Tensor& y) { return y / y.size(0); },
      [](const Tensor& y) { return y; }};
  List results;
  for (const Tensor& holds : {a.sum() > 0, a.sum() <= 0}) {
    const auto inner = [&] {
      return cond(
          a.max() > 1, [&] { return -a; }, [&] { return zeros_like(a); });
    };
    results.push_back(cond(
        holds, [&] { return a * x[1]; }, inner));
  }
  for (const int64_t shift : {0, 1, 2}) results.push_back(switch_layer((a.argmax() + shift) % 3, layers, a));
  return results;
}

List loops(TensorList x) {
  using State = std::pair<Tensor, Tensor>;
  const Tensor steps = zeros({}, kInt64);
  const auto halve = [&](const Tensor& start) {
    return while_loop([](const Tensor& y) { return y.abs().max() > 0.1; },
                      [&](const Tensor& y) {
                        steps.add_(1);
                        return y / 2;
                      },
                      start);
  };
  const auto [count, nested] =
      while_loop([](const State& now) { return now.first < 3; },
                 [&](const State& now) { return State(now.first + 1, halve(now.second + x[1])); },
                 State(zeros({}), x[0]));
  const auto step = [](const Tensor& carry, const State& item) {
    const Tensor next = (carry * item.first + item.second).tanh();
    return std::pair(next, State(next, next.sum()));
  };
  const auto [last, along_time] = scan(step, zeros(x[0].size(0)), State(x[0].t(), x[1].t()));
  const auto [end, along_batch] = scan(step, ones(5), State(x[0], x[1]));
  return {count, nested,           halve(x[0] * 0), steps, last, along_time.first, along_time.second,
          end,   along_batch.first};
}

List policy(TensorList x) {
  const distributions::Normal normal(x[0], x[1].exp());
  normal.rsample();
  return {normal.log_prob(x[1]), normal.mean().tanh(),
          distributions::Categorical({.logits = x[0]}).entropy()};
}

}  // namespace

std::vector<Case> export_cases() {
  constexpr auto kIndexed = "randn(3, 4, 6), randint(4, (3, 2))";
  return {titled("arithmetic", kPair, arithmetic),
          titled("logic", kPair, logic),
          titled("integers", "randint(-9, 10, (3, 5))", integers),
          titled("shapes", kCube, shapes),
          titled("sizes as numbers, from a batch of 1", "randn(1, 4, 6)", sizes_as_numbers),
          titled("sizes as numbers, from a batch that equals a size", "randn(4, 4, 6)", sizes_as_numbers),
          titled("reductions", kCube, reductions),
          titled("products", kCube, products),
          titled("reads", kIndexed, reads),
          titled("writes", kIndexed, writes),
          titled("windows", kImage, windows),
          titled("attention", "randn(2, 4, 5, 3), randn(2, 2, 6, 3), rand(2, 1, 5, 6) > 0.8", attentions),
          titled("16 bits", "randn(3, 5), randn(3, 5).half()", halves),
          titled("float64", kPair, doubles),
          titled("branches", kPair, branches),
          titled("loops", kPair, loops),
          titled("a policy", kPair, policy)};
}

}  // namespace pytorch_check
