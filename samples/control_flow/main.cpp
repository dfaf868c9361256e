// Two models whose computation depends on their data, each compiled once with `jit`:
//
// - a neural ODE (Chen et al., 2018), whose solver picks its own steps in a `while_loop`;
// - a mixture of experts, in which `switch_layer` sends each sample to one expert (Fedus et al., 2022).
#include <cstdio>
#include <eagre/eagre.hpp>

#include "common/command_line.hpp"
#include "common/metrics.hpp"

using namespace eagre;

namespace {

constexpr double kTolerance = 1e-3;
constexpr int64_t kBatch = 64;
constexpr int64_t kExperts = 4;
constexpr int64_t kFeatures = 8;
constexpr int64_t kReports = 5;

struct Solution {
  Tensor state, time, step, attempts;
};

// Follows `field` from time 0 to 1 by the method of Bogacki and Shampine, whose two orders give an estimate
// of the error. A step that errs too much is taken again, shorter.
template <class Field>
Solution solve(const Field& field, const Tensor& start) {
  const auto attempt = [&](const Solution& now) {
    const Tensor h = minimum(now.step, 1 - now.time);
    const Tensor k1 = field(now.state);
    const Tensor k2 = field(now.state + h / 2 * k1);
    const Tensor k3 = field(now.state + 3 * h / 4 * k2);
    const Tensor next = now.state + h * (2 * k1 + 3 * k2 + 4 * k3) / 9;
    const Tensor error =
        stop_gradient(h * (-5 * k1 + 6 * k2 + 8 * k3 - 9 * field(next)) / 72).abs().max() / kTolerance;
    const Tensor step = h * (0.9 * error.pow(-1.0 / 3)).clamp(0.2, 3.0);
    return cond(
        error > 1,
        [&] {
          return Solution{now.state, now.time, step, now.attempts + 1};
        },
        [&] {
          return Solution{next, now.time + h, step, now.attempts + 1};
        });
  };
  return while_loop([](const Solution& now) { return now.time < 1 - 1e-6; }, attempt,
                    Solution{start, zeros({}), full({}, 0.1), zeros({}, kInt64)});
}

// Learns the motion of a damped pendulum from where it starts and where it is a second later.
double train_ode(int64_t steps) {
  const auto pendulum = [](const Tensor& state) {
    const std::vector<Tensor> parts = state.unbind(1);
    return stack({parts[1], -4 * sin(parts[0]) - 0.3 * parts[1]}, 1);
  };
  const nn::Sequential field{nn::Linear(2, 64), nn::Tanh(), nn::Linear(64, 2)};
  const auto evaluate = jit([&](const Tensor& start) {
    const Solution learned = solve(field, start);
    return std::pair(mse_loss(learned.state, solve(pendulum, start).state), learned.attempts);
  });

  optim::Adam optimizer(field.parameters(), {.lr = 0.02});
  double last = 0;
  for (int64_t step = 0; step <= steps; ++step) {
    const auto [loss, attempts] = evaluate(3 * rand({kBatch, 2}) - 1.5);
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    last = loss.item<double>();
    samples::log_scalar("neural_ode/loss", last);
    if (step * kReports % steps < kReports)
      std::printf("neural ODE, step %4ld: loss %.5f, %ld solver steps\n", step, last,
                  attempts.item<int64_t>());
  }
  return last;
}

struct Mixture : nn::Module<Mixture> {
  nn::Linear router{kFeatures, kExperts};
  nn::ModuleList<nn::Linear> experts{kExperts, kFeatures, kFeatures};

  nn::Members members() override { return {{"router", router}, {"experts", experts}}; }

  // Returns the outputs, and the router's probabilities. Scaling an output by its probability lets the router
  // learn.
  std::pair<Tensor, Tensor> forward(const Tensor& x) const {
    const Tensor probabilities = router(x).softmax(1);
    const auto route = [&](const Tensor& none, const std::pair<Tensor, Tensor>& sample) {
      const auto& [features, odds] = sample;
      return std::pair(none, odds.max() * switch_layer(odds.argmax(), experts, features));
    };
    return {scan(route, Tensor(), std::pair(x, probabilities)).second, probabilities};
  }
};

// The samples come from clusters, each with a linear map of its own, so no single expert fits them all.
double train_mixture(int64_t steps) {
  const Tensor centres = 3 * eye(kFeatures).slice(0, 0, kExperts);
  const Tensor maps = randn({kExperts, kFeatures, kFeatures}) / 4;
  Mixture model;
  const auto compiled = jit(model);

  optim::Adam optimizer(model.parameters(), {.lr = 0.02});
  double last = 0;
  for (int64_t step = 0; step <= steps; ++step) {
    const Tensor clusters = randint(kExperts, {kBatch}, kInt64);
    const Tensor x = centres.index_select(0, clusters) + 0.5 * randn({kBatch, kFeatures});
    const auto [y, probabilities] = compiled(x);
    const Tensor loss = mse_loss(y, matmul(maps.index_select(0, clusters), x.unsqueeze(2)).squeeze(2));
    const Tensor shares = one_hot(probabilities.argmax(1), kExperts).to(kFloat32).mean(0);
    optimizer.zero_grad();
    // The second term is least when the experts have equal shares.
    (loss + (shares * probabilities.mean(0)).sum()).backward();
    optimizer.step();
    last = loss.item<double>();
    samples::log_scalar("mixture/loss", last);
    if (step * kReports % steps < kReports) {
      std::printf("mixture, step %4ld: loss %.5f, the busiest expert has %.0f%%\n", step, last,
                  100 * shares.max().item<double>());
    }
  }
  return last;
}

}  // namespace

int main(int argc, char** argv) {
  int64_t steps = 500;
  return samples::run(argc, argv, "Trains a neural ODE and a mixture of experts in graph mode.",
                      {{"--steps", steps, "Training steps of each model"}}, [&] {
                        const double ode = train_ode(steps);
                        std::printf("final losses: neural ODE %.5f, mixture %.5f\n", ode,
                                    train_mixture(steps));
                      });
}
