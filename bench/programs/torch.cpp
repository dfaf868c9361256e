// What Eagre::torch costs: times policy_mlp beside the same step written with libtorch's modules and Adam.
// Usage: bench-torch [SECONDS]
#include <torch/torch.h>

#include <cstdio>

#include "workloads/policy_mlp.cpp"  // NOLINT(bugprone-suspicious-include): the baseline.

namespace {

using bench::Step, bench::uniform, torch::Tensor;
namespace nn = torch::nn;

nn::Sequential network(int64_t outputs) {
  return nn::Sequential(nn::Linear(17, 64), nn::Tanh(), nn::Linear(64, 64), nn::Tanh(),
                        nn::Linear(64, outputs));
}

struct Policy : nn::Module {
  nn::Sequential actor = register_module("actor", network(6)), critic = register_module("critic", network(1));
  Tensor log_std = register_parameter("log_std", torch::zeros({6}));
};

Step make_with_layer() {
  const auto policy = std::make_shared<Policy>();
  const Tensor state = uniform({64, 17}), action = uniform({64, 6});
  const Tensor old_log_prob = uniform({64}, 0.2) - 1.5, advantage = uniform({64}), returns = uniform({64, 1});
  return bench::train(std::make_shared<torch::optim::Adam>(policy->parameters(), 3e-4), [=] {
    const Tensor mean = policy->actor->forward(state), value = policy->critic->forward(state);
    const Tensor log_prob =
        (((action - mean) / policy->log_std.exp()).pow(2) * -0.5 - policy->log_std).sum(1);
    const Tensor ratio = (log_prob - old_log_prob).exp();
    const Tensor gain = torch::minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage).mean();
    return 2.0 + 0.5 * nn::functional::mse_loss(value, returns) - gain;
  });
}

double microseconds_per_step(const Step& step) {
  constexpr int kSteps = 50;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kSteps; ++i) step();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / kSteps;
}

double median(const std::vector<double>& values) { return eagre::tensor(values).median().item<double>(); }

}  // namespace

int main(int count, char** arguments) {
  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::duration<double>(count > 1 ? std::stod(arguments[1]) : 3);
  std::vector<double> plain_times, layered_times, ratios;
  do {
    // Fresh models even out the luck of where each one's memory lies.
    bench::parameters().clear();
    const Step plain = bench::policy_mlp::make(), layered = make_with_layer();
    for (int round = 0; round < 5; ++round) {
      plain_times.push_back(microseconds_per_step(plain));
      layered_times.push_back(microseconds_per_step(layered));
      ratios.push_back(layered_times.back() / plain_times.back());
    }
  } while (std::chrono::steady_clock::now() < end);
  std::printf("Eagre %.1f us, through Eagre::torch %.1f us; median cost %+.1f%%\n", median(plain_times),
              median(layered_times), 100 * (median(ratios) - 1));
}
