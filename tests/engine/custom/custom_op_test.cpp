#include <cmath>
#include <memory>
#include <thread>

#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

using Tensors = std::vector<Tensor>;

Tensors cube(TensorList inputs) { return {inputs[0].pow(3)}; }
Tensors cube_rule(TensorList inputs, TensorList /*outputs*/, TensorList gradients) {
  return {gradients[0] * 3 * inputs[0].square()};
}

Tensor copy_of_first(TensorList inputs) { return inputs[0].clone(); }

}  // namespace

TEST_CASE("a custom op has gradients of every order, and gradcheck catches a wrong rule") {
  WITH_AND_WITHOUT_PLANS();
  const auto with = [](const autograd::BackwardFunction& rule) {
    return [rule](const Tensors& inputs) { return autograd::custom_op("cube", inputs, cube, rule); };
  };
  const auto wrong = [](TensorList x, TensorList, TensorList dy) { return Tensors{dy[0] * 3 * x[0]}; };
  const auto flat = [](TensorList x, TensorList y, TensorList dy) { return cube_rule(x[0].detach(), y, dy); };
  const Tensor x = leaf({0.5, -2});
  CHECK(autograd::gradcheck(with(cube_rule), {x}));
  CHECK(autograd::gradgradcheck(with(cube_rule), {x}));
  CHECK_THROWS_WITH(autograd::gradcheck(with(wrong), {x}),
                    ContainsSubstring("is 1.5, but finite differences"));
  CHECK(autograd::gradcheck(with(flat), {x}));
  CHECK_THROWS_WITH(autograd::gradgradcheck(with(flat), {x}), ContainsSubstring("finite differences give"));
}

TEST_CASE("a custom op takes absent and integer inputs, and gives zeros for an unused output") {
  WITH_AND_WITHOUT_PLANS();
  const bool saves = GENERATE(false, true);
  const Tensor x = leaf({1, 2});
  const Tensors outputs = autograd::custom_op(
      "several", {Tensor(), x, arange(2)},
      [](TensorList in) {
        return Tensors{in[1], in[2], in[1] * 2};
      },
      [](TensorList, TensorList, TensorList dy) {
        return Tensors{{}, dy[0] + dy[2] * 2, {}};
      },
      {saves, saves});
  CHECK_FALSE((outputs[0].is_alias_of(x) || outputs[1].requires_grad()));
  outputs[2].sum().backward();
  CHECK(numbers(x.grad()) == Numbers{2, 2});
}

TEST_CASE("what a custom rule returns is checked, and the error names the rule and its cell") {
  WITH_AND_WITHOUT_PLANS();
  const std::vector<std::pair<Tensors, std::string>> cases = {{{}, "0 gradients for 1 inputs"},
                                                              {{ones(1, kFloat64)}, "float64[1] for input 0"},
                                                              {{ones(2)}, "float32[2] for input 0"}};
  for (const auto& [gradients, message] : cases) {
    const auto rule = [given = gradients](TensorList, TensorList, TensorList) { return given; };
    const Tensor y = cell("Net", [&] { return autograd::custom_op("cube", leaf({1, 2}), cube, rule)[0]; });
    CHECK_THROWS_WITH(y.sum().backward(), ContainsSubstring("cube: the gradient rule returned " + message) &&
                                              ContainsSubstring("(in Net)"));
  }

  const auto gives_nan = [](TensorList, TensorList, TensorList dy) { return Tensors{dy[0] * NAN}; };
  const Tensor y = autograd::custom_op("cube", leaf({1}), cube, gives_nan)[0];
  const std::string place = "custom_op_test.cpp:" + std::to_string(__LINE__ - 1);
  const autograd::DetectAnomalyGuard guard;
  CHECK_THROWS_WITH(y.backward(), ContainsSubstring(place + " (in cube)"));
}

TEST_CASE("a custom op notices changes to what it saves, and only to that") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({2}), h = x * 1;
  const auto negate = [](TensorList, TensorList, TensorList dy) { return Tensors{dy[0].neg_()}; };
  const Tensor saving = autograd::custom_op("cube", h, cube, cube_rule)[0];
  const Tensor light = autograd::custom_op("cube", h, cube, negate, {false, false})[0];
  const Tensor careless = autograd::custom_op("cube", h, cube, cube_rule, {false, false})[0];
  h.add_(1);
  CHECK_THROWS_WITH(saving.backward(), ContainsSubstring("needs input 0") && ContainsSubstring("cube"));
  CHECK_THROWS_WITH(careless.backward(), ContainsSubstring("no values"));
  (light.mul_(2) + x * 10).backward();
  CHECK(numbers(x.grad()) == Numbers{8});

  const auto writes = [](TensorList inputs) { return Tensors{inputs[0].mul_(2)}; };
  CHECK_THROWS_WITH(autograd::custom_op("double", h, writes, negate), ContainsSubstring("changed input 0"));
}

TEST_CASE("a custom rule runs on the caller's thread, may reuse a buffer, and goes with its graph") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = leaf({1}), y = leaf({1}), buffer = zeros(1, kFloat64);
  const auto thread = std::make_shared<std::thread::id>();
  {
    const auto rule = [&, thread](TensorList, TensorList, TensorList dy) {
      *thread = std::this_thread::get_id();
      return Tensors{buffer.copy_(dy[0])};
    };
    const Tensor a = x * 1, b = y * 1;
    const Tensor first = autograd::custom_op("a", a, cube, rule)[0];
    (first * 2 + autograd::custom_op("b", b, cube, rule)[0] * 3).backward();
  }
  CHECK(numbers(cat({x.grad(), y.grad()})) == Numbers{2, 3});
  CHECK(*thread == std::this_thread::get_id());
  CHECK(thread.use_count() == 1);
}

TEST_CASE("a custom rule may differentiate its own saved input, again and again") {
  const Tensor x = leaf({2});
  const Tensor y = autograd::custom_op("cube", x, cube, [](TensorList inputs, TensorList, TensorList dy) {
    const AutoGradMode on(true);
    cube(inputs[0].requires_grad_())[0].backward(dy[0]);
    return Tensors{inputs[0].grad()};
  })[0];
  for (int pass = 0; pass < 2; ++pass) {
    y.backward({}, true);
    CHECK(take_grad(x) == Numbers{12});
  }
}

TEST_CASE("a registered primitive has one plan for all sizes, and joins the plans around it") {
  empty_cache();
  const Plans plans(PlanMode::Always);
  const auto product =
      autograd::register_primitive({.name = "scaled_exp",
                                    .forward = [](TensorList inputs) { return exp(inputs[0]) * inputs[1]; },
                                    .backward =
                                        [](TensorList inputs, const Tensor& y, const Tensor& dy) {
                                          return Tensors{dy * y, dy * exp(inputs[0])};
                                        }});
  const auto function = [&](const Tensors& inputs) {
    return Tensors{tanh(product({sin(inputs[0]), inputs[1]}))};
  };
  const auto step = [&](int64_t size) {
    const TensorOptions options = dtype(kFloat64).requires_grad(true);
    function({ones(size, options), ones(size, options)})[0].sum().backward();
  };
  const int64_t compiled = stats().plans_compiled;
  step(2);
  step(50);
  CHECK(stats().plans_compiled == compiled + 1);
  CHECK(autograd::gradcheck(function, {leaf({0.1, 0.7}), leaf({0.4, -0.2})}));
  CHECK(autograd::gradgradcheck(function, {leaf({0.1, 0.7}), leaf({0.4, -0.2})}));
}

TEST_CASE("the rule of a primitive is checked for each pattern of sizes, and cannot read one") {
  WITH_AND_WITHOUT_PLANS();
  // Forgetting to transpose back goes unseen while the matrix is square.
  const auto transpose = autograd::register_primitive(
      {.name = "flip",
       .forward = [](TensorList inputs) { return inputs[0].t(); },
       .backward = [](TensorList, const Tensor&, const Tensor& dy) { return Tensors{dy}; },
       .sizes =
           [](TensorList inputs) {
             return Sizes{inputs[0].size(1), inputs[0].size(0)};
           }});
  transpose(ones({3, 3}, requires_grad())).sum().backward();
  CHECK_THROWS_WITH(transpose(ones({2, 3}, requires_grad())).sum().backward(),
                    ContainsSubstring("flip: the gradient rule returned float32[3, 2]"));

  const auto sized = autograd::register_primitive(
      {.name = "sized",
       .forward = copy_of_first,
       .backward = [](TensorList, const Tensor&, const Tensor& dy) { return Tensors{dy / dy.numel()}; }});
  CHECK_THROWS_WITH(sized(leaf({1})).backward(), ContainsSubstring("cannot read one"));
}

TEST_CASE("no plan bakes in a tensor that a rule captures, or hands out its constants") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor scale = ones({}, kFloat64), x = leaf({1});
  const auto scaled =
      autograd::register_primitive({.name = "scaled",
                                    .forward = copy_of_first,
                                    .backward = [scale](TensorList, const Tensor&, const Tensor& dy) {
                                      return Tensors{(dy + 1) * scale};
                                    }});
  for (const double value : {1, 5}) {
    scale.fill_(value);
    scaled(x).backward();
    CHECK(take_grad(x) == Numbers{2 * value});
  }

  const auto fixed = autograd::register_primitive(
      {.name = "fixed", .forward = copy_of_first, .backward = [](TensorList, const Tensor&, const Tensor&) {
         return Tensors{scalar_tensor(7)};
       }});
  const Tensor number = ones({}, requires_grad());
  for (int pass = 0; pass < 2; ++pass)
    CHECK(autograd::grad(fixed(number), number)[0].add_(1).item<int>() == 8);
}

TEST_CASE("an op without a rule raises only when its gradient is needed") {
  WITH_AND_WITHOUT_PLANS();
  const auto opaque = autograd::register_primitive({.name = "opaque", .forward = copy_of_first});
  const Tensor x = leaf({2}), w = leaf({3});
  const Tensor y = opaque(x), loss = y * w;
  CHECK(numbers(autograd::grad(loss, w, {}, true)[0]) == Numbers{2});
  CHECK(numbers(autograd::grad(loss, y, {}, true)[0]) == Numbers{3});
  const auto absent = [](TensorList, TensorList, TensorList) { return Tensors(1); };
  (autograd::custom_op("cut", y, cube, absent)[0] + y.detach() * x).backward();
  CHECK(take_grad(x) == Numbers{2});
  CHECK_THROWS_WITH(loss.backward(), ContainsSubstring("opaque: a gradient is needed here"));
}

TEST_CASE("a rule that fails once spoils neither the forward pass nor later ones") {
  const auto attempts = std::make_shared<int>(0);
  const auto square =
      autograd::register_primitive({.name = "square",
                                    .forward = [](TensorList inputs) { return inputs[0].square(); },
                                    .backward =
                                        [attempts](TensorList inputs, const Tensor&, const Tensor& dy) {
                                          if (++*attempts == 1) throw std::bad_alloc();
                                          return Tensors{dy * inputs[0] * 2};
                                        }});
  const Tensor x = leaf({3});
  square(x).backward();
  CHECK(numbers(x.grad()) == Numbers{6});
}
