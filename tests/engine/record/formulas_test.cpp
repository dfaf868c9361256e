// Large temporaries that are computed again, rather than saved. Giving a temporary a name saves it, so each
// program is compared with its own named form.
#include <functional>
#include <random>

#include "core/threads/machine.hpp"
#include "engine/gradients.hpp"

using namespace eagre;
using namespace testing;

namespace {

// The smallest array that takes part.
int64_t length() { return core::level2_cache_bytes() / int64_t{sizeof(float)}; }

Tensor input() { return linspace(-2, 2, length()).requires_grad_(); }

// Passes a value on as a temporary, or keeps a handle to it.
struct Handles {
  Tensor operator()(Tensor value) {
    if (keeps) kept.push_back(value);
    return value;
  }

  bool keeps;
  std::vector<Tensor> kept;
};

using Program = std::function<Tensor(const Tensor& z, Handles& pass)>;

// `z` is a result, since a leaf is never a source.
Tensor gradient_of(const Program& program, bool names_values, int order = 1) {
  const Tensor x = input();
  Handles handles{names_values, {}};
  Tensor value = program(x.clone(), handles);
  for (; order > 0; --order) value = autograd::grad(value.sum(), x, {}, order > 1, order > 1)[0];
  return value;
}

bool agrees_with_named_form(const Program& program, int order = 1) {
  return equal(gradient_of(program, false, order), gradient_of(program, true, order));
}

Tensor cubic(const Tensor& z, Handles& pass) { return pass(pass(0.25 * z) * z) * z / pass(3 - pass(-z)); }

}  // namespace

TEST_CASE("arithmetic on one array saves that array alone, and no bit changes") {
  WITH_AND_WITHOUT_PLANS();
  const Tensor x = input();
  const int64_t before = stats().live_bytes;
  const auto arrays_held = [&] { return (stats().live_bytes - before) / static_cast<int64_t>(x.nbytes()); };
  const Tensor loss = [&] {
    const Tensor z = x.clone();
    return (0.25 * z * z * z * (3 - z)).sum();
  }();
  CHECK(arrays_held() == 1);
  // The other is the number 0.25.
  CHECK_THAT(explain(loss), ContainsSubstring("2 tensors of"));
  autograd::grad(loss, x);
  CHECK(arrays_held() == 0);
  REQUIRE_THROWS_WITH(loss.backward(), ContainsSubstring("retain_graph"));

  CHECK(agrees_with_named_form(cubic));
}

TEST_CASE("formulas serve a retained graph and higher orders") {
  WITH_AND_WITHOUT_PLANS();
  CHECK(agrees_with_named_form(cubic, 2));
  const Tensor x = input();
  Handles temporaries{false, {}};
  const Tensor loss = cubic(x.clone(), temporaries).sum();
  const Tensor first = autograd::grad(loss, x, {}, true)[0];
  CHECK(equal(autograd::grad(loss, x)[0], first));
}

TEST_CASE("a write to the source or the temporary, at any moment, leaves the gradient right") {
  const std::vector<std::function<void(const Tensor&)>> writes{
      [](const Tensor& target) { target.mul_(3); },
      [](const Tensor& target) { target.detach().narrow(0, 1, 9).zero_(); },
      [](const Tensor& target) {
        target.detach().index_fill_(0, tensor({2, 5}), 7);
      },
      [](const Tensor& target) { target.data_ptr<float>()[4] = 9; },
  };
  const auto& write = writes[GENERATE(range(0, 4))];
  const int moment = GENERATE(range(0, 3));
  CHECK(agrees_with_named_form([&](const Tensor& z, Handles& pass) {
    const Tensor other = z.exp();
    Tensor half = pass(0.5 * z);
    if (moment < 2) write(moment == 0 ? half : z);
    Tensor product = std::move(half) * other;
    if (moment == 2) write(z);
    return product;
  }));
}

TEST_CASE("a pointer that was taken earlier, or a number that changes, cannot spoil a formula") {
  CHECK(agrees_with_named_form([](const Tensor& z, Handles& pass) {
    const Tensor other = z.exp();
    auto* const elements = z.data_ptr<float>();
    Tensor product = pass(0.5 * z) * other;
    elements[3] = 9;
    return product;
  }));
  CHECK(agrees_with_named_form([](const Tensor& z, Handles& pass) {
    const Tensor shift = full({}, 2.0);
    Tensor product = pass(z + shift) * z;
    shift.fill_(5);
    return product;
  }));
}

TEST_CASE("a write to the source while a plan reads it is an error") {
  const Plans plans(PlanMode::Always);
  Tensor source;
  // A kernel in the rule stands in for another thread.
  const auto meddle = autograd::register_primitive({.name = "meddle", .forward = [&](TensorList inputs) {
                                                      if (source.defined()) source.detach().zero_();
                                                      return inputs[0].clone();
                                                    }});
  const auto pass_on = autograd::register_primitive(
      {.name = "pass_on",
       .forward = [](TensorList inputs) { return inputs[0].clone(); },
       .backward = [&](TensorList, const Tensor&, const Tensor& dy) { return std::vector{meddle(dy)}; }});
  const Tensor z = input().clone();
  const Tensor loss = pass_on(0.5 * z * input()).sum();
  source = z;
  CHECK_THROWS_WITH(loss.backward(), ContainsSubstring("another thread wrote"));
}

TEST_CASE("a view of a leaf and the result of a convolution are no sources") {
  const Tensor x = input();
  const auto has_formula = [](const Tensor& z) {
    return graph_text((0.5 * z * z).sum(), GraphStage::Gradient).find("source_of_") != std::string::npos;
  };
  CHECK(has_formula(x.clone().view({-1, 8})));
  CHECK(!has_formula(x.view({-1, 8})));
  CHECK(!has_formula(conv2d(x.view({1, 2, -1, 8}), ones({2, 2, 1, 1}))));
}

TEST_CASE("a formula's numbers are not part of its plan") {
  empty_cache();
  const Plans plans(PlanMode::Always);
  const auto scaled_by = [](double scale) {
    return [scale](const Tensor& z, Handles& pass) { return pass(z * scale) * z; };
  };
  REQUIRE(agrees_with_named_form(scaled_by(2)));
  const int64_t compiled = stats().plans_compiled;
  CHECK(agrees_with_named_form(scaled_by(3)));
  CHECK(stats().plans_compiled == compiled);
}

TEST_CASE("formulas work beside hooks and checkpoints") {
  CHECK(agrees_with_named_form(
      [](const Tensor& z, Handles& pass) {
        Tensor half = pass(0.5 * z);
        half.register_hook([](const Tensor& gradient) { return gradient * 3; });
        return std::move(half) * z;
      },
      2));
  CHECK(agrees_with_named_form(
      [](const Tensor& z, Handles& pass) { return checkpoint([z, &pass] { return cubic(z, pass); }); }));
}

TEST_CASE("random chains of large temporaries agree with their named forms", "[long]") {
  WITH_AND_WITHOUT_PLANS();
  for (unsigned seed = 0; seed < (kIsSanitized ? 1 : 40); ++seed) {
    CAPTURE(seed);
    const auto chain = [seed](const Tensor& z, Handles& pass) {
      std::mt19937 random(seed);
      const std::vector<Tensor> named{z, z.tanh(), z.view({-1, 16}).t().reshape(-1), z.sum() / length()};
      Tensor value = z * 0.5;
      for (int step = 0; step < 10; ++step) {
        const Tensor& other = named[random() % 2 == 0 ? 0 : random() % named.size()];
        value = pass(std::move(value));
        switch (random() % 8) {
          case 0: value = std::move(value) * other; break;
          case 1: value = other - std::move(value); break;
          case 2: value = std::move(value) * pass(other + 0.25); break;
          case 3: value = std::move(value) / pass(pass(other * other) + 1); break;
          case 4: value = 0.75 * std::move(value); break;
          case 5: value = -std::move(value); break;
          case 6: value = std::move(value).tanh() * pass(1 - other); break;
          default: value = z * 0.125 + std::move(value);
        }
      }
      return value;
    };
    CHECK(agrees_with_named_form(chain));
  }
}
