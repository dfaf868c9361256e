#include <thread>

#include "transforms/close.hpp"

namespace {

using namespace eagre;
using namespace testing;

Tensor cubes(In x) { return sum(x * x * x); }
Tensor weighted(In x, In y) { return sum(sin(x) * y); }

}  // namespace

TEST_CASE("grad chooses arguments by index, and gives gradients in their form") {
  const Tensor x = values(3);
  const Tensor y = values(3, 1);
  CHECK(close(grad(weighted)(x, y), cos(x) * y));
  CHECK(close(grad<1>(weighted)(x, y), sin(x)));
  const auto [value, gradients] = value_and_grad<1, 0>(weighted)(x, y);
  CHECK(close(value, weighted(x, y)));
  CHECK(close({std::get<0>(gradients), std::get<1>(gradients)}, {sin(x), cos(x) * y}));

  const auto first_of = [](const Tensors& list, double scale) { return cubes(list[0]) * scale; };
  CHECK(close(grad(first_of)(Tensors{x, y}, 2.0), {6 * x * x, zeros_like(y)}));
  CHECK(close(grad(weighted)(x, x), cos(x) * x));
}

TEST_CASE("value_and_grad passes further results on") {
  const Tensor x = values(3);
  const auto [result, gradient] = value_and_grad([](In v) { return std::pair(cubes(v), v * 2); })(x);
  CHECK(close({result.first, result.second, gradient}, {cubes(x), x * 2, 3 * x * x}));
}

TEST_CASE("a derivative has a history exactly when an op's result would") {
  const Tensor x = values(3);
  const Tensor y = values(3, 1).requires_grad_();
  const auto [value, gradient] = value_and_grad(cubes)(x);
  CHECK_FALSE((value.requires_grad() || gradient.requires_grad() || x.requires_grad()));
  CHECK_FALSE(grad([](In v) { return sum(grad(cubes)(v)); })(x).requires_grad());

  sum(grad([&](In v) { return weighted(v, y); })(x)).backward();
  CHECK(close(y.grad(), cos(x)));
  CHECK(close(autograd::grad(sum(grad(cubes)(y)), y)[0], 6 * y));

  const InferenceMode inference;
  const Tensor plain = grad(cubes)(y);
  CHECK(close(plain, 3 * y * y));
  CHECK_FALSE(plain.requires_grad());
}

TEST_CASE("grad by parameters leaves grad() alone") {
  nn::Linear model(3, 2);
  model.to(kFloat64);
  const Tensor x = values({4, 3});
  const auto loss = [&](In input) { return cubes(model(input)); };
  const Tensors expected = autograd::grad(loss(x), model.parameters());
  CHECK(close(grad(loss, model.parameters())(x), expected));
  CHECK_FALSE(model.weight.grad().defined());

  const auto on_a_thread = [&](In input) {
    Tensor result;
    std::thread([&] { result = loss(input); }).join();
    return result;
  };
  CHECK(close(grad(on_a_thread, model.parameters())(x), expected));

  model.weight.requires_grad_(false);
  const Tensors partial = grad(loss, model.parameters())(x);
  CHECK_FALSE(partial[0].defined());
  CHECK(close(partial[1], expected[1]));
}

TEST_CASE("nested transforms keep their levels apart") {
  const Tensor x = scalar_tensor(3, kFloat64);
  const Tensor one = ones_like(x);
  // The inner derivative is 1, whatever the outer variable, even when both are taken at the same tensor.
  const auto reverse = [](In a) { return a * grad([&](In b) { return a + b; })(a); };
  const auto forward = [&](In a) { return a * jvp([&](In b) { return a + b; }, a, one).second; };
  CHECK(close({grad(reverse)(x), grad(forward)(x)}, {one, one}));
  CHECK(close({jvp(reverse, x, one).second, jvp(forward, x, one).second}, {one, one}));
  CHECK(close(grad(grad(grad(cubes)))(x), 6 * one));

  const Tensor weight = x.clone().requires_grad_();
  const auto outer = [&] {
    const Tensor square = weight * weight;
    return grad([&] { return square * weight; }, {weight})()[0];
  };
  const auto [value, gradients] = value_and_grad(outer, {weight})();
  CHECK(close({value, gradients[0]}, {x * x, 2 * x}));
}

TEST_CASE("vjp, jvp and jacobian are one linear map") {
  const Tensor x = values({2, 3});
  const Tensor w = values({3, 4}, 1);
  const auto layer = [&](In v) { return tanh(matmul(v, w)); };
  const Tensor matrix = jacobian(layer)(x);
  REQUIRE(matrix.sizes() == IntArrayRef{2, 4, 2, 3});

  const auto [y, pull_back] = vjp(layer, x);
  for (const uint64_t seed : {2, 3}) {
    const Tensor u = values({2, 4}, seed);
    CHECK(close(pull_back(u), einsum("abcd,ab->cd", {matrix, u})));
  }
  const Tensor v = values({2, 3}, 4);
  const auto [same_y, derivative] = jvp(layer, x, v);
  CHECK(close({same_y, derivative}, {y, einsum("abcd,cd->ab", {matrix, v})}));
  CHECK(close(derivative, (1 - y * y) * matmul(v, w)));

  const auto [dx, dw] = vjp([](In a, In b) { return matmul(a, b); }, x, w).second(y);
  CHECK(close({dx, dw}, {matmul(y, w.t()), matmul(x.t(), y)}));
}

TEST_CASE("results that do not depend on the argument have derivatives of zero") {
  const Tensor x = values(3);
  const auto mixed = [](In v) { return Tensors{v, floor(v), v.detach(), argmax(v)}; };
  CHECK(close(jvp(mixed, x, x).second, {x, zeros_like(x), zeros_like(x), zeros({}, kInt64)}));
  CHECK(close(hessian([](In v) { return sum(v); })(x), zeros({3, 3}, kFloat64)));
  CHECK(jacobian([](In v) { return v.slice(0, 0, 0); })(x).sizes() == IntArrayRef{0, 3});
}

TEST_CASE("hessian and hvp give second derivatives") {
  const Tensor x = values(3);
  const Tensor v = values(3, 1);
  const auto energy = [](In p) { return logsumexp(p, 0); };
  const Tensor p = softmax(x, 0);
  const Tensor expected = diag(p) - outer(p, p);
  CHECK(close(hessian(energy)(x), expected));
  CHECK(close(hvp(energy, x, v), mv(expected, v)));
  CHECK(close(jvp(grad(energy), x, v).second, mv(expected, v)));
  CHECK(close(grad([&](In a) { return jvp(energy, a, v).second; })(x), mv(expected, v)));
  CHECK(close(grad([&](In t) { return jvp(energy, x, t).second; })(v), p));
  CHECK(close(grad([](In a) { return sum(hessian(cubes)(a)); })(x), full_like(x, 6)));
}

TEST_CASE("transforms leave nothing alive") {
  const Tensor x = values(3).requires_grad_();
  const auto run = [&] { return vmap(hessian(cubes))(stack({x, x})) + jvp(cubes, x, x).second; };
  run();
  const int64_t before = stats().live_bytes;
  run();
  CHECK(stats().live_bytes == before);
}

TEST_CASE("misuse of a derivative is reported") {
  const Tensor x = values(3);
  const Tensor tracked = values(3).requires_grad_() * 2;
  const auto same = [](In v) { return v; };
  const auto doubling = [](In v) { return sum(v.mul_(2)); };
  CHECK_THROWS_WITH(grad(same)(x), ContainsSubstring("one element, got float64[3]"));
  CHECK_THROWS_WITH(grad(cubes)(arange(3)), ContainsSubstring("only floating-point"));
  CHECK_THROWS_WITH(jvp(same, x, values(2)), ContainsSubstring("tangent 0 is float64[2]"));
  CHECK_THROWS_WITH(vjp(same, x).second(x.to(kFloat32)), ContainsSubstring("cotangent 0 is float32[3]"));
  CHECK_THROWS_WITH(grad(cubes, {tracked})(x), ContainsSubstring("not a leaf"));
  CHECK_THROWS_WITH(grad(doubling)(x), ContainsSubstring("a leaf that requires a gradient"));
  CHECK_THROWS_WITH(grad(doubling)(tracked), ContainsSubstring("changed input 0 in place"));
}
