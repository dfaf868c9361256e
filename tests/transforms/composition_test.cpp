// Transforms with `jit`, control flow, custom ops and whole modules.
#include "transforms/close.hpp"

namespace {

using namespace eagre;
using namespace testing;
using Unary = std::function<Tensor(In)>;

// Each wrapper is instantiated once, which keeps this file quick to compile.
Unary compiled(const Unary& function) { return jit(function); }
Unary mapped(const Unary& function) { return vmap(function); }
Unary gradient(const Unary& function) {
  return grad(Unary([=](In x) { return sum(sin(function(x))); }));
}
Unary forward(const Unary& function) {
  return [=](In x) { return jvp(function, x, cos(x)).second; };
}
Unary derivatives(const Unary& function) { return jacobian(function); }

// Twice, since the first call of a jitted function traces it.
void check_same(const Unary& function, const Unary& expected, In x) {
  for (In input : {x, x * -0.7}) CHECK(close(function(input), expected(input)));
}

void check_every_order(const Unary& function, In batch) {
  const auto by_loop = [](const Unary& each) -> Unary { return [=](In x) { return looped(each, x); }; };
  check_same(mapped(function), by_loop(function), batch);
  check_same(mapped(compiled(function)), by_loop(function), batch);
  check_same(compiled(mapped(function)), by_loop(function), batch);

  const Unary per_sample = by_loop(gradient(function));
  check_same(mapped(gradient(function)), per_sample, batch);
  check_same(gradient(mapped(function)), per_sample, batch);
  check_same(compiled(mapped(gradient(function))), per_sample, batch);
  check_same(compiled(gradient(mapped(function))), per_sample, batch);
  check_same(gradient(compiled(mapped(function))), per_sample, batch);
  check_same(by_loop(gradient(compiled(function))), per_sample, batch);

  const Tensor x = batch[0];
  for (const auto transform : {gradient, forward, derivatives}) {
    check_same(transform(compiled(function)), transform(function), x);
    check_same(compiled(transform(function)), transform(function), x);
    check_same(gradient(compiled(transform(function))), gradient(transform(function)), x);
  }
}

// Its rule is not the derivative of its result, so that a transform which bypasses the rule shows.
Tensor with_own_rule(In x, In scale) {
  return autograd::custom_op(
      "own_rule", {x, scale}, [](TensorList in) { return Tensors{in[0] * in[1]}; },
      [](TensorList in, TensorList out, TensorList dy) {
        return Tensors{dy[0] * cos(out[0]), dy[0] * in[0] * 3};
      })[0];
}

}  // namespace

TEST_CASE("transforms compose with jit in every order") {
  const Tensor weight = values({3, 3}, 1).requires_grad_();
  check_every_order([&](In x) { return softmax(linear(tanh(x), weight), 0) * x; }, values({4, 3}));
  const Unary writing = [](In x) {
    Tensor y = x * 2;
    y.slice(0, 1).mul_(x[0]);
    return y;
  };
  check_every_order(writing, values({4, 3}));
}

TEST_CASE("each sample takes its own branch") {
  const Tensor weight = values(3, 1).requires_grad_();
  const Tensor batch = stack({values(3).abs(), -values(3, 2).abs(), values(3, 3)});
  check_every_order(
      [&](In x) {
        return cond(
            sum(x) > 0, [&] { return sqrt(x * x + 1) * weight; }, [&] { return exp(x); });
      },
      batch);
}

TEST_CASE("each sample loops for as long as it needs") {
  const Unary growing = [](In x) {
    return while_loop([](In y) { return sum(y * y) < 20; }, [](In y) { return y * 1.5 + tanh(y); }, x * 1);
  };
  check_every_order(growing, values({3, 2}) * tensor({0.1, 1.0, 9.0}, kFloat64).unsqueeze(1));
}

TEST_CASE("a custom op keeps its rule under vmap") {
  const Tensor scale = values(3, 1).requires_grad_();
  const Tensor batch = values({4, 3});
  const Unary function = [&](In x) { return with_own_rule(x, scale) + with_own_rule(scale, scale); };
  check_every_order(function, batch);
  const Tensor nested = mapped(mapped(function))(batch.view({2, 2, 3}));
  CHECK(close(autograd::grad(sum(nested), scale), autograd::grad(sum(looped(function, batch)), scale)));
}

TEST_CASE("forward mode refuses a rule that it cannot see into") {
  const Unary doubled = [](In x) {
    const auto twice = [](TensorList in) { return Tensors{in[0].detach() * 2}; };
    return autograd::custom_op("doubled", x, twice,
                               [=](TensorList, TensorList, TensorList dy) { return twice(dy); })[0];
  };
  const Tensor x = values(3);
  CHECK(close(gradient(doubled)(x), 2 * cos(2 * x)));
  CHECK_THROWS_WITH(forward(doubled)(x), ContainsSubstring("recorded ops"));
}

TEST_CASE("jitted per-sample gradients follow the parameters") {
  nn::Linear model(3, 2);
  model.to(kFloat64);
  const Tensor batch = values({4, 3});
  const auto per_sample = vmap(grad([&](In x) { return sum(tanh(model(x))); }, model.parameters()));
  const auto jitted = jit(per_sample);
  const NoGradGuard no_recording;
  for (int step = 0; step < 2; ++step) {
    CHECK(close(jitted(batch), per_sample(batch)));
    model.weight.mul_(2);
  }
  CHECK(jitted.traces() == 1);
}

TEST_CASE("a gradient inside vmap does not silently stop at a sample") {
  const Tensor weight = values({3, 3}, 1).requires_grad_();
  const Unary slope = [&](In x) { return autograd::grad(sum(sin(x * weight)), weight)[0]; };
  const Tensor unrelated = values({3, 3}).requires_grad_() * 2;
  CHECK(close(mapped(slope)(unrelated), looped(slope, unrelated)));
  for (In batch : {weight, weight * 2}) {
    CHECK_THROWS_WITH(mapped(slope)(batch), ContainsSubstring("through a sample"));
    CHECK_THROWS_WITH(compiled(mapped(slope))(batch), ContainsSubstring("take the gradient outside"));
  }
}

TEST_CASE("a gradient outside vmap follows the samples' histories") {
  const Unary unrecorded = [](In x) {
    const Tensor constant = (NoGradGuard(), x.view({3}));
    return x * constant;
  };
  const Tensor batch = values({2, 3});
  CHECK(close(gradient(mapped(unrecorded))(batch), looped(gradient(unrecorded), batch)));
  const Unary hooked = [](In x) { return x.register_hook([](In dx) { return dx * 2; }), x; };
  CHECK_THROWS_WITH(gradient(mapped(hooked))(batch), ContainsSubstring("cannot watch"));
}

TEST_CASE("a traced determinant has its gradient at a singular matrix too") {
  const Unary determinant = [](In x) { return linalg_det(x) + 1; };
  const Tensor regular = values({2, 2});
  check_every_order(determinant, stack({regular, regular.t() * 2}));
  const Tensor batch = stack({regular, tensor({{1.0, 2.0}, {3.0, 6.0}}, kFloat64), zeros_like(regular)});
  const Tensor expected = looped(gradient(determinant), batch);
  REQUIRE(all(isfinite(expected)).item<bool>());
  CHECK(close(mapped(gradient(determinant))(batch), expected));
  CHECK(close(looped(compiled(gradient(determinant)), batch), expected));
  const Unary third = gradient(gradient(gradient(determinant)));
  check_same(compiled(third), third, regular);
}

TEST_CASE("a struct of tensors is one argument") {
  struct Point {
    Tensor x, y;
    double scale;
  };
  const Point points{values(3), values(3, 1), 2};
  const Point slopes = vmap(grad([](const Point& point) { return point.x * point.y * point.scale; }))(points);
  CHECK(close({slopes.x, slopes.y}, {points.y * 2, points.x * 2}));
}

TEST_CASE("recurrent layers, transformers and distributions run under vmap") {
  nn::LSTM recurrent(4, 4);
  nn::TransformerEncoderLayer encoder(4, 2);
  recurrent.to(kFloat64);
  encoder.to(kFloat64);
  encoder.eval();
  const Unary model = [&](In x) {
    const Tensor features = encoder(std::get<0>(recurrent(x)));
    return distributions::Normal(features, exp(x)).log_prob(x);
  };
  const Tensor batch = values({3, 5, 2, 4});
  CHECK(close(mapped(gradient(model))(batch), looped(gradient(model), batch)));
}
