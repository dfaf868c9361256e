#include <thread>

#include "eagre/custom_op.hpp"
#include "eagre/nn/container.hpp"
#include "eagre/nn/dropout.hpp"
#include "eagre/nn/linear.hpp"
#include "eagre/nn/normalization.hpp"
#include "eagre/optim/first_order.hpp"
#include "support/catch.hpp"
#include "transforms/jit/agreement.hpp"

namespace {

using namespace eagre;
using namespace testing;

struct Options {
  double scale = 2;
  bool negates = false;
  Tensor shift;
};

// Its gradient is not the true one, so that a test can tell which was used.
struct Tripled : nn::Module<Tripled> {
  nn::Parameter weight{randn(3, kFloat64)};

  nn::Members members() override { return {{"weight", weight}}; }
  Tensor forward(const Tensor& x) const { return sin(x) * weight; }
  Tensors bprop(TensorList inputs, TensorList outputs, TensorList gradients) const {
    return {3 * gradients[0] * weight * outputs[0], gradients[0] * sin(inputs[0])};
  }
};

Tensor through_views(const Tensors& x) {
  Tensor y = exp(x[0]).clone();
  const Tensor row = y[1];
  y.t()[0].mul_(x[1].slice(0, 0, 2));
  row.add_(x[1]);
  return y * row;
}

Tensor with_inner_gradients(const Tensors& x) {
  const AutoGradMode recording(true);
  const Tensor input = x[1].detach().requires_grad_();
  const Tensor slope = autograd::grad(sum(tanh(matmul(x[0], input))), input, {}, true, true)[0];
  return autograd::grad(sum(slope * slope), input, {}, true, true)[0];
}

}  // namespace

TEST_CASE("jit agrees with eager execution to the third order") {
  manual_seed(1);
  const Tensor w = variable({3, 3});
  const Tensor unused = variable(2);
  Tripled tripled;
  const std::vector<std::pair<const char*, Program>> programs = {
      {"elementwise", [](const Tensors& x) { return tanh(x[0] * x[1] + 1) / (2 + sin(x[0])); }},
      {"a weight used often",
       [&](const Tensors& x) { return tanh(linear(tanh(linear(linear(x[0], w), w)), w)); }},
      {"an argument as it is", [](const Tensors& x) { return x[0]; }},
      {"pieces", [](const Tensors& x) { return chunk(x[0] * x[1], 3, 1)[1] * x[0][0][2]; }},
      {"late rules", [&](const Tensors& x) { return prod(x[0], 1) * linalg_det(w * w); }},
      {"a norm", [](const Tensors& x) { return layer_norm(x[0], {3}, x[1], x[1]); }},
      {"stop_gradient", [&](const Tensors& x) { return x[0] * stop_gradient(x[1] * w[0]); }},
      {"recording off", [](const Tensors& x) { return x[0] * (NoGradGuard(), exp(x[1])); }},
      {"random ops",
       [](const Tensors& x) {
         return rand(2), dropout(x[0], 0.5, true) * rand_like(exp(x[1] * 2)) + randn(3);
       }},
      {"writes through views", &through_views},
      {"inner gradients", &with_inner_gradients},
      {"bprop", [&](const Tensors& x) { return tripled(tripled(x[1])) * x[0]; }},
      {"checkpoint", [](const Tensors& x) { return checkpoint([=] { return exp(x[0]) * x[1]; }); }},
      {"jit within jit",
       [](const Tensors& x) { return jit([](const Tensor& y) { return y * y; })(x[0]) + x[1]; }}};
  for (const auto& [name, program] : programs) {
    CAPTURE(name);
    CHECK(disagreement(program, {variable({2, 3}), variable(3)}, {w, unused, tripled.weight}, 3).empty());
  }
}

TEST_CASE("a call is one record, whose results are apart") {
  const Tensor x = variable(3);
  const Tensor y = variable(3);
  const auto both =
      jit([](const Tensor& a, const Tensor& b) { return std::tuple(exp(a), sin(b), exp(a), argmax(b)); });
  const auto [first, second, again, index] = both(x, y);
  CHECK(!index.requires_grad());
  again.detach().zero_();
  const Tensor seed = ones_like(first);
  const Stats before = stats();
  first.backward(seed);
  CHECK(stats().planned_records + stats().unplanned_records ==
        before.planned_records + before.unplanned_records + 1);
  CHECK(are_close(x.grad(), exp(x)));
  CHECK(!y.grad().defined());
  CHECK_THROWS_WITH(second.backward(seed), ContainsSubstring("retain_graph"));
}

TEST_CASE("each signature of a pure function is traced once, within a bound") {
  const auto f = jit(
      [](const Tensors& parts, const Options& options = {}) {
        const Tensor total = sum(stack(parts), 0) * (options.negates ? -options.scale : options.scale);
        return options.shift.defined() ? total + options.shift : total;
      },
      {.pure = true});
  const Tensor x = ones(2);
  CHECK(f(Tensors{x}).sum().item<double>() == 4);
  CHECK(f(Tensors{x * 2}).sum().item<double>() == 8);
  CHECK(f.traces() == 1);
  CHECK(f({x, x, x}, {.negates = true}).sum().item<double>() == -12);
  CHECK(f({x}, {.scale = 3, .shift = x}).sum().item<double>() == 8);
  CHECK(f(Tensors{ones(5)}).sum().item<double>() == 10);
  CHECK(f(Tensors{variable(2)}).requires_grad());
  CHECK(f.traces() == 5);
  for (int i = 0; i < 100; ++i) REQUIRE(f({x}, {.scale = i + 0.5})[0].item<double>() == i + 0.5);
  f(Tensors{x});
  CHECK(f.traces() == 106);
}

TEST_CASE("captured tensors are read as they are now") {
  Tensor w = ones(2).requires_grad_();
  const auto f = jit([&] { return w * 2; });
  f();
  w.detach().fill_(3);
  CHECK(f()[0].item<double>() == 6);
  CHECK(f.traces() == 1);
  w.requires_grad_(false);
  CHECK(!f().requires_grad());
  w = full(4, 5.0);
  CHECK(f().sum().item<double>() == 40);
}

TEST_CASE("a module follows its mode, and updates its statistics once a call") {
  nn::Sequential model{nn::Linear(3, 4), nn::BatchNorm1d(4), nn::Dropout(0.5)};
  nn::Sequential twin = model.clone();
  const auto compiled = jit(model);
  const auto captured = jit([&](const Tensor& x) { return model(x); });
  for (int step = 0; step < 8; ++step) {
    model.train(step % 4 < 2);
    twin.train(step % 4 < 2);
    const Tensor x = randn({5, 3});
    manual_seed(step);
    const Tensor found = step % 2 == 0 ? compiled(x) : captured(x);
    manual_seed(step);
    const Tensor expected = twin(x);
    (found.square().sum() + expected.square().sum()).backward();
    REQUIRE(allclose(found, expected, 1e-4, 1e-5));
  }
  for (size_t i = 0; i < 3; ++i) CHECK(allclose(model.buffers()[i], twin.buffers()[i], 1e-4, 1e-5));
  CHECK(allclose(model.parameters()[0].grad(), twin.parameters()[0].grad(), 1e-3, 1e-3));
  CHECK(compiled.traces() + captured.traces() == 4);

  HookHandle hook = model.register_forward_pre_hook([](Tensors& /*inputs*/) {});
  CHECK_THROWS_WITH(compiled(randn({5, 3})), ContainsSubstring("hook"));
  hook.remove();
  CHECK_NOTHROW(compiled(randn({5, 3})));
}

TEST_CASE("a module follows the mode that it is assigned") {
  nn::Dropout layer(1);
  nn::Dropout resting(1);
  resting.eval();
  const auto compiled = jit(layer);
  CHECK(compiled(ones({})).item<double>() == 0);
  layer = resting;
  CHECK(compiled(ones({})).item<double>() == 1);
}

TEST_CASE("a gradient inside jit refuses a hook on a captured tensor") {
  const Tensor w = variable(2);
  const auto slope = jit([&](const Tensor& x) { return autograd::grad((x * w).sum(), w)[0]; });
  HookHandle hook = w.register_hook([](const Tensor& gradient) { return gradient * 2; });
  const Tensor x = w.detach() + 1;
  CHECK_THROWS_WITH(slope(x), ContainsSubstring("a tensor with a hook"));
  hook.remove();
  CHECK(equal(slope(x), x));
}

TEST_CASE("writes to arguments reach the caller, with their gradients") {
  const auto scale = jit([](const Tensor& target, const Tensor& factor) { target[0].mul_(factor); });
  const Tensor x = variable(2);
  const Tensor factor = variable({});
  const Tensor y = x.clone();
  scale(y, factor);
  y.sum().backward();
  CHECK(are_close(y[0], x[0] * factor));
  CHECK(are_close(factor.grad(), x[0]));
  CHECK(are_close(x.grad()[0], factor));
  CHECK_THROWS_WITH(scale(x, factor), ContainsSubstring("leaf"));
  const Tensor plain = ones(2);
  CHECK_THROWS_WITH(scale(plain, plain[0]), ContainsSubstring("its memory"));
}

TEST_CASE("what a graph cannot do raises an error") {
  const nn::Linear layer(2, 2);
  optim::Adam optimizer(layer.parameters());
  Tensor escaped;
  jit([&](const Tensor& x) {
    return cond(
        x[0] > 0, [&] { return escaped = x * 2; }, [&] { return x; });
  })(ones(2));
  const std::vector<std::pair<const char*, std::function<void(const Tensor&)>>> faults = {
      {"while_loop", [](const Tensor& x) { x.sum().item<double>(); }},
      {"while_loop", [](const Tensor& x) { x.data_ptr(); }},
      {"depends on values", [](const Tensor& x) { nonzero(x); }},
      {"autograd::grad", [](const Tensor& x) { x.sum().backward(); }},
      {"outside", [](const Tensor& x) { x.retain_grad(); }},
      {"step() would run only", [&](const Tensor& /*x*/) { optimizer.step(); }},
      {"zero_grad() would run only", [&](const Tensor& /*x*/) { optimizer.zero_grad(); }},
      {"zero_grad() would run only", [&](const Tensor& /*x*/) { layer.zero_grad(); }},
      {"use detach()", [](const Tensor& x) { (x * 2).detach_(); }},
      {"escaped", [&](const Tensor& x) { x.detach().add_(escaped); }}};
  for (const auto& [message, fault] : faults)
    CHECK_THROWS_WITH(jit(fault)(variable(2)), ContainsSubstring(message));
  CHECK(!is_tracing());

  const Tensor x = variable(2);
  const Tensor y = jit([](const Tensor& a) { return a * a; })(x);
  x.detach().add_(1);
  CHECK_THROWS_WITH(y.sum().backward(), ContainsSubstring("changed in place"));
}

TEST_CASE("a checkpoint may hold the call that traces") {
  const auto f = jit([](const Tensor& x) { return sin(x * x); });
  const Tensor x = variable(3);
  const Tensor found = autograd::grad(sum(checkpoint([&] { return exp(f(x)); })), x)[0];
  CHECK(are_close(found, autograd::grad(sum(exp(sin(x * x))), x)[0]));
}

TEST_CASE("threads share a jitted function") {
  const auto f = jit([](const Tensor& x) { return sum(x * x); });
  Tensors inputs{variable(3), variable(3), variable(4)};
  std::vector<std::thread> threads;
  threads.reserve(inputs.size());
  for (const Tensor& x : inputs) {
    threads.emplace_back([&] {
      for (int i = 0; i < 50; ++i) f(x).backward();
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Tensor& x : inputs) CHECK(are_close(x.grad(), 100 * x));
}
