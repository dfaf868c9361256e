// A jitted function gives what its C++ code would give now.
#include <random>

#include "eagre/eagre.hpp"
#include "support/catch.hpp"
#include "support/tensors.hpp"
#include "transforms/jit/agreement.hpp"

namespace {

using namespace eagre;
using namespace testing;

// All that a function may read besides its arguments.
struct World {
  double rate = 1;
  bool flag = false;
  int64_t row = 0;
  std::vector<double> buffer{1, 2, 3};
  Tensor weight = variable(3), state = zeros(3, kFloat64);
  std::optional<nn::Dropout> dropout{std::in_place, 0.5};

  Tensor step(const Tensor& x, bool branches) {
    Tensor y = (*dropout)(x[row] * weight) * rate + from_blob(buffer.data(), {3}, kFloat64);
    if (flag) y = tanh(y);
    if (branches)
      y = cond(
          y.sum() > rate, [&] { return y * rate; }, [&] { return y - weight; });
    state = state * 0.5 + y.detach();
    return y * state;
  }

  void change(unsigned choice) {
    switch (choice % 7) {
      case 0: rate += 0.25; break;
      case 1: flag = !flag; break;
      case 2: row = 1 - row; break;
      case 3: buffer[choice % 3] += 1; break;
      case 4: weight = (weight.detach() * -0.9).requires_grad_(); break;
      case 5: dropout->train(!dropout->is_training()); break;
      default: dropout.emplace(0.25);
    }
  }
};

}  // namespace

TEST_CASE("jit follows numbers, flags, memory, tensors, modes and seeds that change between calls") {
  const bool branches = GENERATE(false, true);
  manual_seed(1);
  World eager, traced;
  traced.weight = eager.weight.detach().clone().requires_grad_();
  const auto step = jit([&](const Tensor& x) { return traced.step(x, branches); });
  std::minstd_rand random(2);
  for (int call = 0; call < 120; ++call) {
    const Tensor x = randn({2, 3}, kFloat64);
    const auto choice = static_cast<unsigned>(random());
    eager.change(choice);
    traced.change(choice);
    manual_seed(call);
    const Tensor expected = eager.step(x, branches);
    manual_seed(call);
    const Tensor found = step(x);
    CAPTURE(call);
    REQUIRE(are_close(found, expected));
    REQUIRE(are_close(traced.state, eager.state));
    REQUIRE(are_close(autograd::grad(found.sum(), traced.weight)[0],
                      autograd::grad(expected.sum(), eager.weight)[0]));
  }
  // The flag, the row and the mode each have two graphs. No number or tensor makes another.
  CHECK(step.traces() <= 8);
}

TEST_CASE("state that jit assigns keeps its value and its history") {
  const Tensor w = variable({});
  Tensor h = ones({}, kFloat64), last;
  const auto step = jit([&](const Tensor& x) {
    last = x;
    return h = h * w + x;
  });
  const Tensor x = zeros({}, kFloat64);
  for (int i = 0; i < 3; ++i) CHECK(step(x).is_same(h));
  CHECK(last.is_alias_of(x));
  CHECK(are_close(h, w * w * w));
  CHECK(are_close(autograd::grad(h, w)[0], 3 * w * w));
}

TEST_CASE("another module's mode makes no new graph") {
  nn::Linear layer(2, 2);
  const auto f = jit(layer);
  for (int i = 0; i < 5; ++i) {
    f(ones({1, 2}));
    nn::Linear(2, 2).eval();
  }
  CHECK(f.traces() == 1);
}

TEST_CASE("a pure function runs its C++ code once for each signature") {
  int runs = 0;
  const Tensor w = ones(2);
  const auto f = jit([&](const Tensor& x, double scale) { return ++runs, x * w * scale; }, {.pure = true});
  f(ones(2), 2);
  w.fill_(3);
  CHECK(numbers(f(ones(2), 2)) == Numbers{6, 6});
  CHECK(runs == 1);
  CHECK(numbers(f(ones(2), 1)) == Numbers{3, 3});
  w.requires_grad_();
  CHECK(f(ones(2), 1).requires_grad());
  CHECK(runs == 3);

  nn::Dropout layer(1);
  const auto drops = jit(layer, {.pure = true});
  CHECK(drops(ones({})).item<double>() == 0);
  layer.eval();
  CHECK(drops(ones({})).item<double>() == 1);

  Tensor state = ones(2);
  CHECK_THROWS_WITH(jit([&] { state = state + 1; }, {.pure = true})(), ContainsSubstring("pure"));
  CHECK(numbers(state) == Numbers{2, 2});
}

TEST_CASE("views, copies and strides under jit are those of eager code") {
  using Function = std::function<Tensors(const Tensor&)>;
  const std::vector<Function> functions{[](const Tensor& x) {
                                          return Tensors{x, x.t(), x[1].detach()};
                                        },
                                        [](const Tensor& x) {
                                          return Tensors{(x.t() * 2).contiguous(), x.t() + 1, x.clone()};
                                        },
                                        [](const Tensor& x) {
                                          return Tensors{x.contiguous().add_(1), x.reshape(-1).mul_(2)};
                                        },
                                        [](const Tensor& x) {
                                          return Tensors{x.t().flatten().zero_(), (x * 2).slice(1, 0, 2)};
                                        },
                                        [](const Tensor& x) {
                                          const Tensor y = x * 2, row = y[0];
                                          y.copy_(ones_like(x).contiguous());
                                          return Tensors{y, row, y.t()};
                                        }};
  const auto facts = [](const Function& function, int layout) {
    const Tensor memory = arange(24.0).view({4, 6});
    const Tensor x = layout == 0 ? memory : layout == 1 ? memory.t() : memory.slice(1, 1, 5);
    const Tensors results = function(x);
    std::vector<Numbers> seen{numbers(memory)};
    for (const Tensor& result : results) {
      seen.push_back(numbers(result));
      Numbers& layout_facts = seen.emplace_back(result.strides().begin(), result.strides().end());
      for (const Tensor& other : {memory, results[0]})
        layout_facts.push_back(result.is_alias_of(other) ? 1 : 0);
    }
    return seen;
  };
  for (size_t i = 0; i < functions.size(); ++i) {
    for (const int layout : {0, 1, 2}) {
      CAPTURE(i, layout);
      const auto expected = facts(functions[i], layout);
      CHECK(facts(jit(functions[i]), layout) == expected);
      CHECK(facts(jit(functions[i], {.pure = true}), layout) == expected);
    }
  }
}

TEST_CASE("contiguous under vmap copies where it would for one sample") {
  const Tensor x = zeros({2, 3, 4}).transpose(1, 2);
  vmap([](const Tensor& sample) { return sample.contiguous().add_(1); })(x);
  CHECK(x.sum().item<double>() == 0);
}

TEST_CASE("raw access inside jit is fresh before an op uses the tensor, and refused after") {
  const Tensor scale = ones(1), x = ones(1);
  const auto scaled = jit([&](const Tensor& y) { return y * scale.data_ptr<float>()[0]; });
  scaled(x);
  scale.fill_(2);
  CHECK(scaled(x).item<double>() == 2);

  const auto refills = [](const Tensor& y) {
    const Tensor factor = empty(1);
    Tensor sum = y * 0;
    for (const float value : {1.0F, 2.0F}) {
      factor.data_ptr<float>()[0] = value;
      sum = sum + y * factor;
    }
    return sum;
  };
  CHECK_THROWS_WITH(jit(refills)(x), ContainsSubstring("has not run yet"));
  const auto rewrites = [](const Tensor& y) {
    float value = 1;
    const Tensor factor = from_blob(&value, {1}), first = y * factor;
    value = 2;
    return first + y * factor;
  };
  CHECK_THROWS_WITH(jit(rewrites)(x), ContainsSubstring("through a pointer"));
}

TEST_CASE("the memory of an argument cannot be written behind its placeholder") {
  float value = 1;
  const Tensor owned = ones(1), borrowed = from_blob(&value, {1});
  const auto around = [](const std::function<void()>& write) {
    return jit([=](const Tensor& x) {
      const Tensor doubled = x * 2;
      write();
      return doubled + x;
    });
  };
  CHECK_THROWS_WITH(around([&] { owned.data_ptr<float>()[0] = 2; })(owned),
                    ContainsSubstring("has not run yet"));
  CHECK_THROWS_WITH(around([&] { value = 2; })(borrowed), ContainsSubstring("through a pointer"));
  CHECK(around([] {})(borrowed).item<double>() == 6);
}

TEST_CASE("an argument that is a leaf is one inside jit too, with its gradient") {
  const Tensor w = variable(2);
  const auto stepped =
      jit([](const Tensor& p) { return p.is_leaf() && p.grad().defined() ? p - p.grad() : p * 1; });
  CHECK(are_close(stepped(w), w));
  for (const int passes : {1, 2}) {
    w.sum().backward();
    CHECK(are_close(stepped(w), w - passes));
  }
}

TEST_CASE("a write through a pointer after a jitted call leaves its gradient alone") {
  const bool is_exposed_first = GENERATE(false, true), branches = GENERATE(false, true);
  const Tensor w = variable(2), x = tensor({1.0, 2.0, 3.0}, kFloat64);
  const auto product = [&](const Tensor& a) { return a.slice(0, 0, 2) * w; };
  if (is_exposed_first) x.data_ptr<double>();
  const Tensor y =
      jit([&](const Tensor& a) { return branches ? cond(a[0] > 0, product, product, a) : product(a); })(x);
  x.data_ptr<double>()[0] = 9;
  CHECK(numbers(autograd::grad(y.sum(), w)[0]) == Numbers{1, 2});
}

TEST_CASE("a recurrent layer takes lengths under jit, and still refuses wrong ones") {
  manual_seed(3);
  const nn::GRU gru(2, 3, {.bidirectional = true});
  const auto run = [&](const Tensor& x, const Tensor& lengths) { return std::get<0>(gru(x, {}, lengths)); };
  const auto compiled = jit(run);
  const Tensor x = randn({4, 2, 2});
  for (const Tensor& lengths : {tensor({4, 2}), tensor({1, 3})})
    CHECK(allclose(compiled(x, lengths), run(x, lengths), 1e-5, 1e-6));
  CHECK_THROWS_AS(compiled(x, tensor({5, 1})), Error);
  CHECK_THROWS_AS(compiled(x, tensor({-1, 1})), Error);
}

TEST_CASE("a view that eager code refuses is refused under jit") {
  CHECK_THROWS_WITH(jit([](const Tensor& x) { return x.t().view(6); })(ones({2, 3})),
                    ContainsSubstring("use reshape"));
}

TEST_CASE("a jitted function that turns recording on gives a history") {
  const Tensor x = variable(3);
  const auto square = jit([](const Tensor& a) {
    const Tensor factor = a * 1;
    const AutoGradMode recording(true);
    return a * factor;
  });
  Tensor y;
  {
    const NoGradGuard no_grad;
    y = square(x);
  }
  CHECK(are_close(autograd::grad(y.sum(), x)[0], x));
}

TEST_CASE("histories inside jit are whole wherever they are first looked at") {
  const int turns = GENERATE(0, 1, 5);
  const Tensor weight = variable(3);
  const Program program = [&](const Tensors& in) {
    const AutoGradMode recording(true);
    Tensor h = in[0], kept = in[0] * weight;
    for (int turn = 0; turn < turns; ++turn) h = (h * weight + h.detach()).tanh();
    const Tensor late = (kept + 1).requires_grad() && !kept.is_leaf() ? kept.exp() : kept;
    return h * autograd::grad((h * late).sum(), weight, {}, true, true)[0];
  };
  CHECK(disagreement(program, {variable(3)}, {weight}).empty());
}

TEST_CASE("jit follows a captured view whose base has gained a history") {
  const Tensor source = variable(2), x = variable(2), memory = zeros({2, 2}, kFloat64), row = memory[0];
  memory[0].copy_(source * 2);
  const Tensors gradients =
      autograd::grad(jit([&](const Tensor& a) { return a * row + a; })(x).sum(), {source, x});
  CHECK(are_close(gradients[0], 2 * x));
  CHECK(are_close(gradients[1], 2 * source + 1));
}

TEST_CASE("a tensor that jit has used cannot become another") {
  const auto run = [](const Tensor& captured, const std::function<void(const Tensor&)>& change) {
    return jit([&](const Tensor& x) {
      const Tensor y = x * captured;
      change(captured);
      return y + captured;
    })(variable(2));
  };
  const auto is_refused = ContainsSubstring("after an op had used it");
  CHECK_THROWS_WITH(run(variable(2), [other = ones(2, kFloat64)](const Tensor& w) { w.set_data(other); }),
                    is_refused);
  CHECK_THROWS_WITH(run(variable(2) * 2, [](const Tensor& w) { w.detach_(); }), is_refused);
  CHECK_THROWS_WITH(run(variable(2), [](const Tensor& w) { w.requires_grad_(false); }), is_refused);
  CHECK_THROWS_WITH(run(ones(2, kFloat64), [](const Tensor& w) { w.requires_grad_(); }), is_refused);
  CHECK(run(variable(2), [](const Tensor& w) { w.requires_grad_(false).requires_grad_(); }).requires_grad());

  const Tensor other = ones(2, kFloat64);
  CHECK_THROWS_WITH(jit([](const Tensor& a) { a.detach_(); })(variable(2)), is_refused);
  CHECK_THROWS_WITH(jit([&](const Tensor& a) { a.set_data(other); })(zeros(2, kFloat64)),
                    ContainsSubstring("use copy_"));

  const Tensor x = ones(2, kFloat64);
  jit([](const Tensor& a) { return a.requires_grad_() * a; })(x).sum().backward();
  CHECK(are_close(x.grad(), 2 * x));
}

TEST_CASE("a traced tensor does not say whose memory it shares") {
  const Tensor x = ones(2);
  const auto is_refused = ContainsSubstring("is_alias_of: a traced tensor has no memory");
  CHECK_THROWS_WITH(jit([](const Tensor& a) { return a[0].is_alias_of(a); })(x), is_refused);
  CHECK_THROWS_WITH(jit([&](const Tensor& a) { return x.is_alias_of(a); })(x), is_refused);
}

TEST_CASE("a tensor that is passed twice is one tensor inside") {
  const auto bump = [](const Tensor& a, const Tensor& b, const Tensor& c) {
    a.add_(1);
    return b * (a.is_same(b) ? 10 : 1) + c;
  };
  for (const bool pure : {false, true}) {
    const auto compiled = jit(bump, {.pure = pure});
    const Tensor x = zeros(2), y = zeros(2);
    CHECK(compiled(x, x, y)[0].item<double>() == 10);
    CHECK(compiled(x, y, x)[0].item<double>() == 2);
    CHECK(compiled(x, y, y)[0].item<double>() == 0);
    CHECK(x[0].item<double>() == 3);
  }
}

TEST_CASE("an argument is the same tensor as the one that was passed") {
  const Tensor w = ones(2), x = ones(2);
  const auto scaled = [&](const Tensor& a) {
    return a * (a.is_same(w) ? 2 : 1) * (w.is_same(a) ? 3 : 1) + w;
  };
  for (const bool pure : {false, true}) {
    const auto compiled = jit(scaled, {.pure = pure});
    for (const Tensor& given : {x, w, x, w.detach()}) CHECK(are_close(compiled(given), scaled(given)));
  }
}
