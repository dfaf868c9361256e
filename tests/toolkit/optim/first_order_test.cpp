#include <cmath>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/tensors.hpp"

using namespace eagre;
using testing::numbers;

namespace {

using Make = std::function<std::unique_ptr<optim::Optimizer>(const std::vector<Tensor>&)>;

template <class Kind, class Options>
Make maker(const Options& options) {
  return [options](const std::vector<Tensor>& parameters) {
    return std::make_unique<Kind>(parameters, options);
  };
}

struct Recipe {
  Make make;
  double expected;  // PyTorch's weight after three steps on w^2 from w = 1.
};

std::vector<Recipe> recipes() {
  using namespace optim;
  return {
      {maker<SGD>(SGDOptions{.lr = 0.1}), 0.512},
      {maker<SGD>(SGDOptions{.lr = 0.1, .momentum = 0.9, .dampening = 0.5, .weight_decay = 0.1}), 0.21889975},
      {maker<SGD>(SGDOptions{.lr = 0.1, .momentum = 0.9, .nesterov = true, .maximize = true}), 3.220992},
      {maker<Adam>(AdamOptions{.lr = 0.1, .weight_decay = 0.1}), 0.7015862728718},
      {maker<Adam>(AdamOptions{.lr = 0.4, .betas = {0.5, 0.5}, .amsgrad = true}), 0.001643751350086},
      {maker<AdamW>(AdamWOptions{.lr = 0.1, .maximize = true}), 1.297192014321},
      {maker<RMSprop>(RMSpropOptions{}), 0.7799822732436},
      {maker<RMSprop>(RMSpropOptions{.weight_decay = 0.1, .momentum = 0.5, .centered = true}), 0.67122144208},
      {maker<Adagrad>(AdagradOptions{.lr = 0.1, .lr_decay = 0.5, .initial_accumulator_value = 2}),
       0.8534721473532},
      {maker<RAdam>(RAdamOptions{.lr = 0.1, .weight_decay = 0.1}), 0.4386038065644},
      {maker<NAdam>(NAdamOptions{.lr = 0.1, .weight_decay = 0.1, .decoupled_weight_decay = true}),
       0.7270080993125},
      {maker<Adadelta>(AdadeltaOptions{.eps = 0.01, .maximize = true}), 2.083888216628},
  };
}

Tensor one() { return ones(1, dtype(kFloat64).requires_grad(true)); }

void descend_square(optim::Optimizer& optimizer, int steps) {
  for (int step = 0; step < steps; ++step) {
    for (const Tensor& w : optimizer.parameters()) w.mutable_grad() = 2 * w.detach().contiguous();
    optimizer.step();
  }
}

struct SignOptions {
  double lr = 0.25;
};

// Steps along the sign of the sum of all gradients so far.
struct SignDescent : optim::BasicOptimizer<SignOptions> {
  explicit SignDescent(const std::vector<Tensor>& parameters)
      : BasicOptimizer("SignDescent", {{parameters}}, {{"sum"}}) {}

  void update(const SignOptions& options, ArrayRef<optim::Update> updates) override {
    for (const auto& [parameter, gradient, state] : updates) {
      Tensor& sum = state.buffers[0];
      sum = sum.defined() ? sum + gradient : gradient.clone();
      parameter -= options.lr * sum.sign();
    }
  }
};

}  // namespace

TEST_CASE("each optimiser takes PyTorch's steps") {
  for (const Recipe& recipe : recipes()) {
    CAPTURE(recipe.expected);
    const Tensor w = one();
    descend_square(*recipe.make({w}), 3);
    CHECK(w.item<double>() == Approx(recipe.expected).epsilon(1e-11));
    CHECK(w.version() >= 3);
  }
}

TEST_CASE("a step does not depend on layouts, threads or neighbours") {
  manual_seed(1);
  const Tensor start = randn({201, 203});
  for (const Recipe& recipe : recipes()) {
    CAPTURE(recipe.expected);
    const Tensor alone = start.clone();
    {
      const testing::ThreadCount threads(1);
      descend_square(*recipe.make({alone}), 2);
    }
    const testing::ThreadCount threads(3);
    const Tensor padded = zeros({201, 406});
    const std::vector<Tensor> layouts = {start.clone(), start.t().contiguous().t(),
                                         padded.slice(1, 0, {}, 2).copy_(start)};
    descend_square(*recipe.make({ones(5), layouts[0], zeros(0), layouts[1], one(), layouts[2]}), 2);
    for (const Tensor& weight : layouts) CHECK(weight.equal(alone));
    CHECK_FALSE(padded.slice(1, 1, {}, 2).any().item<bool>());
  }
}

TEST_CASE("a parameter without a gradient is passed by, and zero_grad drops gradients") {
  const Tensor used = one(), idle = one();
  optim::AdamW optimizer({used, idle, used}, {.lr = 0.5, .weight_decay = 0});
  used.mutable_grad() = ones(1, kFloat64);
  optimizer.step();
  CHECK(used.item<double>() == Approx(0.5));
  CHECK(idle.item<double>() == 1);
  CHECK(optimizer.state_dict().at("state.1.step").item<int>() == 0);
  optimizer.zero_grad(/*set_to_none=*/false);
  CHECK(used.grad().item<double>() == 0);
  optimizer.zero_grad();
  CHECK_FALSE(used.grad().defined());
}

TEST_CASE("each group has its own options") {
  const Tensor a = one(), b = one(), c = one();
  optim::SGD optimizer({{{a}, {.lr = 0.1}}, {{b}, {.lr = 0.2}}});
  optimizer.add_param_group({c});
  optimizer.options(2).lr = 0.4;
  optimizer.step([&] {
    const Tensor loss = (a + b + c).sum();
    loss.backward();
    return loss;
  });
  CHECK(allclose(cat({a, b, c}), tensor({0.9, 0.8, 0.6}, kFloat64)));
  CHECK_THROWS_WITH(optimizer.add_param_group({b}), ContainsSubstring("in group 1 already"));
  CHECK_THROWS_WITH(optimizer.lr(3), ContainsSubstring("no group 3"));
}

TEST_CASE("a step between forward and backward is an error, not a wrong gradient") {
  const Tensor w = one();
  optim::SGD optimizer({w});
  const Tensor loss = (w * w).sum();
  descend_square(optimizer, 1);
  CHECK_THROWS_AS(loss.backward(), Error);
}

TEST_CASE("optimisers refuse what they cannot work with") {
  const Tensor w = one();
  CHECK_THROWS_WITH(optim::SGD(std::vector<Tensor>()),
                    ContainsSubstring("at least one parameter") && ContainsSubstring("members()"));
  CHECK_THROWS_WITH(optim::SGD({w * 2}), ContainsSubstring("result of an op"));
  CHECK_THROWS_WITH(optim::SGD({w}, {.lr = -1}), ContainsSubstring("expected lr in [0, inf), got -1"));
  CHECK_THROWS_WITH(optim::SGD({w}, {.nesterov = true}), ContainsSubstring("nesterov"));
  CHECK_THROWS_WITH(optim::Adam({w}, {.betas = {0.9, 1}}), ContainsSubstring("beta2"));
  CHECK_THROWS_WITH(optim::Adam({w}).set_lr(NAN), ContainsSubstring("lr"));
  w.mutable_grad() = ones(2, kFloat64);
  CHECK_THROWS_WITH(optim::Adam({w}).step(), ContainsSubstring("gradient of shape [2]"));
}

TEST_CASE("loading restores settings and state, and replaces what was there") {
  const Tensor unbroken = one(), w = one();
  optim::Adam reference({unbroken}, {.lr = 0.3}), first({w}, {.lr = 0.3}), second({w}, {.lr = 0.001});
  descend_square(reference, 4);
  descend_square(first, 2);
  CHECK(w.item<double>() == Approx(0.4072839));

  const StateDict saved = first.state_dict();
  second.load_state_dict(saved);
  second.load_state_dict(saved);
  descend_square(second, 2);
  CHECK(w.item<double>() == Approx(-0.1101931));
  CHECK(w.equal(unbroken));
  CHECK(saved.at("state.0.exp_avg").equal(first.state_view().at("state.0.exp_avg")));
}

TEST_CASE("every optimiser goes on from its saved state as if it had never stopped") {
  using namespace optim;
  // The options come with the state.
  const std::vector<std::pair<Make, Make>> pairs = {
      {maker<RAdam>(RAdamOptions{.weight_decay = 0.1, .decoupled_weight_decay = true}),
       maker<RAdam>(RAdamOptions{})},
      {maker<NAdam>(NAdamOptions{.momentum_decay = 0.5}), maker<NAdam>(NAdamOptions{})},
      {maker<Adadelta>(AdadeltaOptions{.rho = 0.5}), maker<Adadelta>(AdadeltaOptions{})},
      {maker<Adafactor>(AdafactorOptions{.beta2_decay = -0.5, .d = 2}), maker<Adafactor>(AdafactorOptions{})},
      {maker<Muon>(MuonOptions{.ns_coefficients = {1.5, -0.5, 0}, .adjust_lr_fn = "match_rms_adamw"}),
       maker<Muon>(MuonOptions{})}};
  const testing::TemporaryFolder folder;
  for (const auto& [configured, plain] : pairs) {
    const Tensor unbroken = randn({3, 5}), w = unbroken.clone();
    descend_square(*configured({unbroken}), 9);
    const auto first = configured({w}), second = plain({w});
    descend_square(*first, 4);
    io::Checkpoint{{"optimizer", *first}}.save(folder / "run");
    io::Checkpoint{{"optimizer", *second}}.load(folder / "run");
    descend_square(*second, 5);
    CHECK(w.equal(unbroken));
  }
}

TEST_CASE("RAdam takes PyTorch's steps once it trusts its mean square") {
  const Tensor w = one();
  optim::RAdam optimizer({w}, 0.1);
  descend_square(optimizer, 9);
  CHECK(w.item<double>() == Approx(0.1909273168615).epsilon(1e-9));
}

TEST_CASE("a snapshot does not follow the live buffers") {
  optim::SGD optimizer({one()}, {.lr = 0.1, .momentum = 0.5});
  descend_square(optimizer, 1);
  const StateDict snapshot = optimizer.state_dict();
  descend_square(optimizer, 1);
  CHECK(snapshot.at("state.0.momentum_buffer").item<double>() == 2);
}

TEST_CASE("a bad state is reported in full and changes nothing") {
  optim::Adam source({one()}, {.lr = 0.3}), target({one()});
  descend_square(source, 1);
  StateDict state = source.state_dict();
  state.erase("state.0.exp_avg");
  state["state.0.exp_avg_sq"] = zeros(3);
  state["param_groups.0.beta1"] = scalar_tensor(2);
  state["state.1.step"] = zeros({}, kInt64);
  CHECK_THROWS_WITH(target.load_state_dict(state), ContainsSubstring("exp_avg: missing") &&
                                                       ContainsSubstring("expected shape [1], got [3]") &&
                                                       ContainsSubstring("expected beta1") &&
                                                       ContainsSubstring("state.1.step: unexpected"));
  CHECK_THROWS_AS(target.load_state_dict({}, /*strict=*/false), Error);
  CHECK(target.lr() == 1e-3);
}

TEST_CASE("a user's optimiser gets groups, schedules and saving from its base") {
  const Tensor w = one();
  SignDescent first({w}), second({w});
  optim::ExponentialLR schedule(first, 0.5);
  descend_square(first, 2);
  schedule.step();
  second.load_state_dict(first.state_dict());
  descend_square(second, 1);
  CHECK(w.item<double>() == 0.375);
  CHECK(second.state_dict().at("state.0.sum").item<double>() == 4.5);
}

TEST_CASE("clipping limits the norm or the values of the gradients") {
  const Tensor a = one(), b = one(), idle = one();
  a.mutable_grad() = tensor({3}, kFloat64);
  b.mutable_grad() = tensor({-4}, kFloat64);
  CHECK(optim::clip_grad_norm_({a, b, idle}, 10).item<double>() == Approx(5));
  CHECK(numbers(a.grad())[0] == 3);
  CHECK(optim::clip_grad_norm_({a, b, a}, 2, INFINITY).item<double>() == Approx(4));
  CHECK(numbers(a.grad())[0] == Approx(1.5));
  optim::clip_grad_value_({a, b}, 1.75);
  CHECK(numbers(b.grad())[0] == -1.75);
  a.grad().fill_(NAN);
  CHECK_THROWS_WITH(optim::clip_grad_norm_({a, b}, 1, 2, true), ContainsSubstring("nan"));
  CHECK(numbers(b.grad())[0] == -1.75);
}

TEST_CASE("a number in the place of the options is the learning rate") {
  using namespace optim;
  const std::vector<Tensor> weights{one()};
  CHECK(testing::Numbers{SGD(weights, 2).lr(), Adam(weights, 2.0).lr(), AdamW(weights, 2.0F).lr(),
                         RMSprop(weights, 2.0).lr(), Adagrad(weights, 2.0).lr(),
                         LBFGS(weights, 2.0).lr()} == testing::Numbers(6, 2));
  CHECK(Adam(weights, {}).lr() == AdamOptions().lr);
}

TEST_CASE("adaptive steps do not depend on the scale of the gradients, whatever that of their squares") {
  using namespace optim;
  const Dtype type = GENERATE(kFloat32, kFloat64);
  const double far = type == kFloat32 ? 0x1p100 : 0x1p900;
  const Tensor scales = tensor({{1.0}, {far}, {1 / far}}, type);
  for (const Make& make :
       {maker<Adam>(AdamOptions{.eps = 0}),
        maker<AdamW>(AdamWOptions{.betas = {0.5, 0.5}, .eps = 0, .amsgrad = true}),
        maker<NAdam>(NAdamOptions{.eps = 0}), maker<RMSprop>(RMSpropOptions{.eps = 0, .centered = true}),
        maker<Adagrad>(AdagradOptions{.eps = 0})}) {
    const Tensor w = zeros({3, 5}, type);
    StateDict state = make({w})->state_dict();
    for (int step = 0; step < 6; ++step) {
      const auto optimizer = make({w});
      optimizer->load_state_dict(state);
      w.mutable_grad() = scales * randn(5, type);
      optimizer->step();
      state = optimizer->state_dict();
    }
    CHECK(w.count_nonzero().item<int>() == 15);
    CHECK(allclose(w, w[0].expand_as(w), 1e-4, 1e-7));
  }
}

TEST_CASE("centred RMSprop follows a steady gradient, also from a state without its variance") {
  constexpr double kAlpha = 0.9;
  const Tensor w = zeros(64);
  w.mutable_grad() = linspace(0.1, 6.4, 64);
  optim::RMSprop optimizer({w}, {.lr = 1, .alpha = kAlpha, .centered = true});
  double expected = 0;
  for (int step = 1; step <= 300; ++step) {
    optimizer.step();
    expected -= 1 / std::sqrt(std::pow(kAlpha, step) * (1 - std::pow(kAlpha, step)));
    if (step == 60) CHECK(allclose(w, full_like(w, expected), 1e-3));
    if (step != 3) continue;
    StateDict state = optimizer.state_dict();
    CHECK(state.erase("state.0.variance") == 1);
    optimizer.load_state_dict(state);
  }
  CHECK(w.isfinite().all().item<bool>());
}

TEST_CASE("gradients are clipped however large their norm") {
  const double size = GENERATE(1e25, 3e38);
  const std::vector<Tensor> weights{zeros(8), zeros(8)};
  for (const Tensor& w : weights) w.mutable_grad() = full(8, size);
  optim::clip_grad_norm_({weights[0], weights[1], weights[0]}, 1e-6);
  for (const Tensor& w : weights) CHECK(allclose(w.grad(), full(8, 0.25e-6), 1e-5, 0));
}
