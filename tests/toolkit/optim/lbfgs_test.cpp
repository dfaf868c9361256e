#include <cmath>

#include "support/catch.hpp"
#include "support/tensors.hpp"

using namespace eagre;

namespace {

struct Rosenbrock {
  explicit Rosenbrock(optim::LBFGSOptions options) : optimizer({x, y, unused}, options) {}

  double step() {
    const auto closure = [this] {
      optimizer.zero_grad();
      Tensor loss = (1 - x).square() + 100 * (y - x * x).square();
      loss.backward();
      return loss;
    };
    return optimizer.step(closure).item<double>();
  }

  nn::Parameter x{scalar_tensor(-1.2, kFloat64)}, y{scalar_tensor(1, kFloat64)},
      unused{ones({2, 2}, kFloat64)};
  optim::LBFGS optimizer;
};

}  // namespace

TEST_CASE("L-BFGS without a line search takes PyTorch's steps") {
  Rosenbrock problem({.lr = 0.1, .max_iter = 4, .history_size = 3});
  CHECK(problem.step() == Approx(24.2));
  problem.step();
  CHECK(problem.x.item<double>() == Approx(-1.08214411116).epsilon(1e-9));
  CHECK(problem.y.item<double>() == Approx(1.05111620045).epsilon(1e-9));
}

TEST_CASE("L-BFGS with a line search never climbs, and finds the minimum") {
  Rosenbrock problem({.max_iter = 5, .strong_wolfe = true});
  double last = INFINITY;
  for (int step = 0; step < 15; ++step) {
    const double loss = problem.step();
    CHECK(loss <= last);
    last = loss;
  }
  CHECK(problem.x.item<double>() == Approx(1).margin(1e-4));
  CHECK(problem.unused.equal(ones({2, 2}, kFloat64)));
}

TEST_CASE("the line search backs away from where the loss is not a number") {
  const nn::Parameter w(scalar_tensor(2, kFloat64));
  optim::LBFGS optimizer({w}, {.lr = 50, .max_iter = 30, .max_eval = 300, .strong_wolfe = true});
  optimizer.step([&] {
    optimizer.zero_grad();
    Tensor loss = w - w.log();
    loss.backward();
    return loss;
  });
  CHECK(w.item<double>() == Approx(1).margin(1e-3));
}

TEST_CASE("L-BFGS resumes bit for bit") {
  Rosenbrock unbroken({.max_iter = 6, .history_size = 4, .strong_wolfe = true}), resumed({});
  unbroken.step();
  resumed.optimizer.load_state_dict(unbroken.optimizer.state_dict());
  nn::init::constant_(resumed.x, unbroken.x.item());
  nn::init::constant_(resumed.y, unbroken.y.item());
  unbroken.step();
  resumed.step();
  CHECK(resumed.x.equal(unbroken.x));
}

TEST_CASE("L-BFGS needs a closure") {
  Rosenbrock problem({});
  CHECK_THROWS_WITH(static_cast<optim::Optimizer&>(problem.optimizer).step(), ContainsSubstring("closure"));
}
