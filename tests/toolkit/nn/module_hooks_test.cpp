#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::Numbers;
using testing::numbers;

namespace {

using Tensors = std::vector<Tensor>;

nn::Linear difference() {
  nn::Linear layer(2, 1, {.bias = false});
  layer.weight = nn::Parameter(tensor({{1.0, -1.0}}));
  return layer;
}

// Rounds, and lets the gradient through as if it had not.
struct StraightThrough : nn::Module<StraightThrough> {
  nn::Members members() override { return {{"scale", scale}}; }
  Tensor forward(const Tensor& x, double offset) const { return (x * scale).round() + offset; }
  Tensors bprop(TensorList inputs, TensorList /*outputs*/, TensorList gradients) const {
    Tensors all = {gradients[0] * scale, (gradients[0] * inputs[0]).sum()};
    all.resize(count);
    return all;
  }

  nn::Parameter scale{scalar_tensor(2)};
  size_t count = 2;
};

struct Appender : nn::Module<Appender> {
  static void forward(const Tensor& x, Tensors& cache) { cache.push_back(x); }
};

}  // namespace

TEST_CASE("forward hooks read and replace values, in order, until they are removed") {
  nn::Linear layer = difference();
  const Tensor x = tensor({3.0, 1.0});
  HookHandle doubling = layer.register_forward_pre_hook([](Tensors& inputs) { inputs[0] = inputs[0] * 2; });
  layer.register_forward_hook(
      [](TensorList inputs, Tensors& outputs) { outputs[0] = outputs[0] + inputs[0][0]; });
  HookHandle once;
  once = layer.register_forward_hook([&](TensorList, Tensors& outputs) {
    once.remove();
    outputs[0] = -outputs[0];
  });
  CHECK(numbers(layer(x)) == Numbers{-10});
  CHECK(numbers(layer(x)) == Numbers{10});
  const nn::Linear moved = std::move(layer);
  doubling.remove();
  CHECK(numbers(moved(x)) == Numbers{5});
  CHECK(numbers(x) == Numbers{3, 1});
}

TEST_CASE("a backward hook sees both gradients, also before an in-place op") {
  const bool in_place = GENERATE(false, true);
  nn::Linear layer = difference();
  int calls = 0;
  layer.register_backward_hook([&](TensorList of_outputs, Tensors& of_inputs) {
    ++calls;
    CHECK(numbers(of_outputs[0]) == Numbers{1, 0});
    CHECK(numbers(of_inputs[0]) == Numbers{1, -1, 0, 0});
    of_inputs[0] = of_inputs[0] * 10;
  });
  // Enough steps for plans to be compiled and reused.
  for (int step = 1; step <= 5; ++step) {
    const Tensor x = tensor({{3.0, 1.0}, {1.0, 3.0}}, requires_grad());
    const Tensor y = layer(x);
    (in_place ? y.relu_() : y.relu()).sum().backward();
    CHECK(calls == step);
    CHECK(numbers(x.grad()) == Numbers{10, -10, 0, 0});
  }
  CHECK(numbers(layer.weight.grad()) == Numbers{15, 5});
}

TEST_CASE("backward hooks run when no input needs a gradient") {
  nn::Linear layer = difference();
  layer.register_backward_pre_hook([](Tensors& of_outputs) { of_outputs[0] = of_outputs[0] * 2; });
  Numbers seen;
  layer.register_backward_hook([&](TensorList of_outputs, Tensors& of_inputs) {
    seen = numbers(of_outputs[0]);
    CHECK_FALSE(of_inputs.at(0).defined());
  });
  layer(tensor({3.0, 1.0})).backward();
  CHECK(seen == Numbers{2});
  CHECK(numbers(layer.weight.grad()) == Numbers{6, 2});
}

TEST_CASE("hooks find the tensors within states and tuples") {
  nn::LSTM lstm(2, 3);
  std::vector<size_t> counts;
  lstm.register_forward_hook([&](TensorList inputs, Tensors& outputs) {
    counts = {inputs.size(), outputs.size()};
    outputs[2] = zeros(1);
  });
  lstm.register_backward_hook(
      [&](TensorList of_outputs, Tensors& /*of_inputs*/) { counts = {of_outputs.size()}; });
  const auto [output, state] = lstm(ones({4, 2}), {zeros({1, 3}), zeros({1, 3})});
  CHECK(counts == std::vector<size_t>{3, 3});
  CHECK(state.c.equal(zeros(1)));
  output.sum().backward();
  CHECK(counts == std::vector<size_t>{3});
}

TEST_CASE("a hooked forward may still write to its arguments and return nothing") {
  Appender appender;
  appender.register_forward_pre_hook([](Tensors& inputs) { inputs.at(0) = inputs[0] + 1; });
  Tensors cache;
  appender(ones(1), cache);
  CHECK(numbers(cache.at(0)) == Numbers{2});
}

TEST_CASE("a hook's closure goes with its removal, and its faults reach the caller") {
  nn::Linear layer = difference();
  const auto token = std::make_shared<int>();
  HookHandle handle =
      layer.register_backward_hook([token](TensorList, Tensors&) { throw std::logic_error("mine"); });
  const Tensor x = ones(2, requires_grad());
  CHECK_THROWS_WITH(layer(x).backward(), "mine");
  const Tensor pending = layer(x);
  handle.remove();
  CHECK(token.use_count() == 1);
  pending.backward();
  CHECK(numbers(x.grad()) == Numbers{1, -1});

  handle = layer.register_backward_hook([](TensorList, Tensors& of_inputs) { of_inputs[0] = ones(7); });
  CHECK_THROWS_WITH(layer(x).backward(), ContainsSubstring("[7]"));
  layer.register_forward_pre_hook([](Tensors& inputs) { inputs.clear(); });
  CHECK_THROWS_WITH(layer(x), ContainsSubstring("not add or drop"));
}

TEST_CASE("second derivatives pass through a hooked module") {
  nn::Tanh layer;
  layer.register_backward_hook([](TensorList, Tensors&) {});
  const auto function = [&](const Tensors& inputs) { return Tensors{layer(inputs[0])}; };
  CHECK(autograd::gradgradcheck(function, {tensor({0.3, -1.0}, dtype(kFloat64).requires_grad(true))}));
}

TEST_CASE("a module's bprop replaces its gradient, even once the module is gone") {
  auto module = std::make_unique<StraightThrough>();
  const Tensor scale = module->scale, x = tensor({0.25, 1.125}, requires_grad());
  const Tensor y = (*module)(x, 1);
  module.reset();
  CHECK(numbers(y) == Numbers{1, 3});
  y.backward(tensor({1.0, 8.0}));
  CHECK(numbers(x.grad()) == Numbers{2, 16});
  CHECK(numbers(scale.grad()) == Numbers{9.25});

  StraightThrough forgetful;
  forgetful.count = 1;
  CHECK_THROWS_WITH(forgetful(x, 0).sum().backward(), ContainsSubstring("StraightThrough::bprop"));
}
