#include <cmath>
#include <future>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

using Tensors = std::vector<Tensor>;

Tensors pass_on(TensorList /*inputs*/, TensorList /*outputs*/, TensorList gradients) {
  return gradients.vec();
}

}  // namespace

TEST_CASE("an op of the user's may not read a trainable tensor that it is not given") {
  const Tensor w = leaf({2}), doubled = w * 2, x = leaf({3});
  const std::vector<std::function<Tensor(const Tensor&)>> bodies = {
      [&](const Tensor& in) { return in * w; },
      [&](const Tensor& in) { return in * doubled; },
      [&](const Tensor& in) { return in * w[0]; },
      [&](const Tensor& in) { return in.clone().mul_(w); },
      [&](const Tensor& in) { return zeros_like(in).copy_(w); },
      [&](const Tensor& in) { return in * w.item<double>(); },
      [&](const Tensor& in) { return in * *w.data_ptr<double>(); }};
  const auto refusal =
      ContainsSubstring("scale: forward reads a tensor, float64[1], that requires a gradient");
  for (const auto& body : bodies) {
    CAPTURE(&body - bodies.data());
    const auto op = [&](const Tensor& input) {
      return autograd::custom_op(
          "scale", input, [&](TensorList in) { return Tensors{body(in[0])}; }, pass_on)[0];
    };
    const auto primitive = autograd::register_primitive(
        {.name = "scale", .forward = [&](TensorList in) { return body(in[0]); }});
    CHECK_THROWS_WITH(op(x), refusal);
    CHECK_THROWS_WITH(op(x.detach()), refusal);
    CHECK_THROWS_WITH(primitive(x), refusal);
    if (&body == bodies.data()) {
      CHECK_THROWS_WITH(jit(op)(x), refusal);
      CHECK_THROWS_WITH(vmap(op)(x.unsqueeze(0)), refusal);
    }
    const NoGradGuard no_gradient_is_lost;
    CHECK(numbers(op(x)) == numbers(primitive(x)));
  }
}

TEST_CASE("a custom op may read its inputs by any handle, detached tensors, and variables of its own") {
  const Tensor w = leaf({2}), x = leaf({3});
  const auto forward = [&](TensorList /*inputs*/) {
    const AutoGradMode on(true);
    const Tensor own = leaf({5});
    return Tensors{(x * w.detach() * (w > 0) + autograd::grad(own * own, own)[0]).detach()};
  };
  CHECK(numbers(autograd::custom_op("mix", x, forward, pass_on)[0]) == Numbers{16});
}

TEST_CASE("a gradient that depends on the inputs in ways that no record shows cannot be differentiated") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({0});
  Tensor kept, buffer = zeros(1, kFloat64);
  const auto slope_of = [&](const std::function<void(const Tensor&)>& keep,
                            const std::function<Tensor(const Tensor&)>& factor) {
    const auto forward = [&](TensorList in) { return keep(in[0]), Tensors{exp(in[0])}; };
    const auto rule = [&](TensorList in, TensorList, TensorList dy) {
      return Tensors{dy[0] * factor(in[0])};
    };
    const Tensor slope =
        autograd::grad(autograd::custom_op("exp", x, forward, rule)[0] + x * x, x, {}, true, true)[0];
    CHECK(numbers(slope) == Numbers{1});
    return slope;
  };
  const auto keep_result = [&](const Tensor& in) { kept = exp(in); };
  const auto read_kept = [&](const Tensor&) { return kept; };
  for (const Tensor& slope :
       {slope_of(keep_result, read_kept),
        slope_of([&](const Tensor& in) { buffer.copy_(exp(in)); }, [&](const Tensor&) { return buffer; }),
        slope_of(keep_result, [](const Tensor& in) { return scalar_tensor(std::exp(in.item<double>())); })})
    CHECK_THROWS_WITH(autograd::grad(slope, x), ContainsSubstring("values that forward put aside"));

  CHECK(numbers(autograd::grad(slope_of(keep_result, [](const Tensor& in) { return exp(in); }), x)[0]) ==
        Numbers{3});
  CHECK(numbers(autograd::grad(slope_of([&](const Tensor& in) { kept = (in >= 0).to(kFloat64); }, read_kept),
                               x)[0]) == Numbers{2});
}

TEST_CASE("the rule of a primitive sees each variable as its kernel did, without a new plan") {
  empty_cache();
  WITH_AND_WITHOUT_PLANS();
  double k = 1;
  Tensor offset;
  const auto scale = autograd::register_primitive(
      {.name = "scale",
       .forward = [&](TensorList in) { return k < 0 ? in[0].square() : in[0] * (offset + k); },
       .backward = [&](TensorList in, const Tensor&,
                       const Tensor& dy) { return Tensors{k < 0 ? dy * 2 * in[0] : dy * (offset + k)}; }});
  const Tensor x = leaf({5});
  int64_t compiled = 0;
  for (const double value : {1, 2, 3, 4, 5, 6}) {
    k = value;
    offset = full(1, 10 * k, kFloat64);
    if (k == 3) compiled = stats().plans_compiled;
    CHECK(numbers(autograd::grad(scale(x), x)[0]) == Numbers{11 * k});
  }
  CHECK(stats().plans_compiled == compiled);

  Tensor loss = zeros(1, kFloat64);
  for (const double value : {1, -1, 2}) {
    k = value;
    offset = full(1, 100 * value, kFloat64);
    loss = loss + scale(x);
  }
  k = 1000;
  CHECK(numbers(autograd::grad(loss, x)[0]) == Numbers{101 + 10 + 202});
}

TEST_CASE("a primitive that its own rule applies has fresh gradients of every order, also in transforms") {
  WITH_AND_WITHOUT_PLANS();
  double rate = 1;
  std::function<Tensor(TensorList)> growth;
  growth = autograd::register_primitive(
      {.name = "growth",
       .forward = [&](TensorList in) { return exp(in[0] * rate); },
       .backward = [&](TensorList in, const Tensor&,
                       const Tensor& dy) { return Tensors{dy * growth(in) * rate}; }});
  const auto total = [&](const Tensor& x) { return growth(x).sum(); };
  for (const double value : {1, 2, 3}) {
    rate = value;
    const Tensor x = leaf({0});
    CHECK(numbers(grad(grad(grad(total)))(x)) == Numbers{rate * rate * rate});
    CHECK(numbers(vmap(grad(total))(zeros({2, 1}, kFloat64))) == Numbers{rate, rate});
    CHECK(numbers(autograd::grad(jit(total)(x), x)[0]) == Numbers{rate});
  }
}

TEST_CASE("the indices and shapes in a primitive's rule are fresh too") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor basis = eye(3, kFloat64);
  int64_t row = 0;
  const auto add_row = autograd::register_primitive(
      {.name = "add_row",
       .forward = [&](TensorList in) { return in[0].square() + in[0][row].sum(); },
       .backward =
           [&](TensorList in, const Tensor&, const Tensor& dy) {
             return Tensors{dy * in[0] * 2 + dy.sum() * basis.select(0, row).reshape({3})};
           }});
  const auto function = [&](const Tensors& in) { return Tensors{add_row(in)}; };
  for (row = 0; row < 3; ++row) {
    CHECK(autograd::gradcheck(function, {leaf({1, 2, 3})}));
    CHECK(autograd::gradgradcheck(function, {leaf({1, 2, 3})}));
  }
}

TEST_CASE("a captured trainable tensor is refused in the first op of a thread too") {
  const Tensor w = leaf({2}), x = leaf({3});
  const auto op = [&] {
    return autograd::custom_op(
        "scale", x, [&](TensorList in) { return Tensors{in[0] * w}; }, pass_on);
  };
  CHECK_THROWS_WITH(std::async(std::launch::async, op).get(), ContainsSubstring("is none of its inputs"));
}
