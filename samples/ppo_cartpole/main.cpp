// Proximal policy optimisation (Schulman et al., 2017) learns to balance a pole.
#include <cstdio>
#include <eagre/eagre.hpp>

#include "common/command_line.hpp"
#include "common/metrics.hpp"
#include "common/onnx_file.hpp"
#include "ppo_cartpole/cartpole.hpp"

using namespace eagre;

namespace {

constexpr int64_t kCarts = 16, kHorizon = 64, kBatchSize = 256, kEpochs = 10;
constexpr double kDiscount = 0.98, kTraceDecay = 0.8, kClip = 0.2;
// The task counts as solved at this mean return over so many episodes in a row.
constexpr double kGoal = 475;
constexpr int64_t kGoalEpisodes = 100;

nn::Sequential network(int64_t outputs, double last_gain) {
  nn::Sequential layers{nn::Linear(CartPole::kObservations, 64), nn::Tanh(), nn::Linear(64, 64), nn::Tanh(),
                        nn::Linear(64, outputs)};
  for (const int index : {0, 2, 4}) {
    const auto& layer = layers[index].as<nn::Linear>();
    nn::init::orthogonal_(layer.weight, index == 4 ? last_gain : std::numbers::sqrt2);
    nn::init::zeros_(layer.bias);
  }
  return layers;
}

struct Agent : nn::Module<Agent> {
  nn::Sequential actor = network(CartPole::kActions, 0.01), critic = network(1, 1);

  nn::Members members() override { return {{"actor", actor}, {"critic", critic}}; }

  distributions::Categorical policy(const Tensor& states) const {
    return distributions::Categorical({.logits = actor(states)});
  }
  Tensor value(const Tensor& states) const { return critic(states).squeeze(-1); }
};

Tensor observe(const std::vector<CartPole>& carts) {
  std::vector<double> values;
  for (const CartPole& cart : carts) {
    for (const double value : cart.observation()) values.push_back(value);
  }
  return tensor(values, kFloat32).view({kCarts, -1});
}

// Plays `kHorizon` ticks on each cart. Returns states, actions, their log-probabilities, advantages and
// values.
auto play(const Agent& agent, std::vector<CartPole>& carts, std::vector<double>& returns) {
  const NoGradGuard no_grad;
  std::vector<Tensor> states, actions, next_states;
  const Tensor stands = empty({kHorizon, kCarts}), goes_on = empty({kHorizon, kCarts});
  for (int64_t t = 0; t < kHorizon; ++t) {
    states.push_back(observe(carts));
    actions.push_back(agent.policy(states[t]).sample());
    for (int64_t i = 0; i < kCarts; ++i) carts[i].step(actions[t][i].item<int64_t>());
    next_states.push_back(observe(carts));
    for (int64_t i = 0; i < kCarts; ++i) {
      stands[t][i] = !carts[i].has_fallen();
      goes_on[t][i] = !carts[i].is_over();
      if (!carts[i].is_over()) continue;
      returns.push_back(carts[i].total_reward());
      carts[i] = CartPole();
    }
  }

  // Generalised advantage estimation. An episode that only ran out of time keeps the value of its last state.
  const Tensor values = agent.value(stack(states));
  const Tensor advantages = 1 + kDiscount * stands * agent.value(stack(next_states)) - values;
  for (int64_t t = kHorizon - 2; t >= 0; --t)
    advantages[t] += kDiscount * kTraceDecay * goes_on[t] * advantages[t + 1];
  return data::TensorDataset(cat(states), cat(actions), agent.policy(cat(states)).log_prob(cat(actions)),
                             ((advantages - advantages.mean()) / (advantages.std() + 1e-8)).flatten(),
                             (advantages + values).flatten());
}

void learn(const Agent& agent, optim::Adam& optimizer, const data::TensorDataset<5>& experience) {
  data::DataLoader loader(experience, {.batch_size = kBatchSize, .shuffle = true});
  while (loader.epoch() < kEpochs) {
    for (const auto& [states, actions, old_log_probs, advantages, targets] : loader) {
      const Tensor ratio = (agent.policy(states).log_prob(actions) - old_log_probs).exp();
      const Tensor gain = minimum(ratio * advantages, ratio.clamp(1 - kClip, 1 + kClip) * advantages).mean();
      optimizer.zero_grad();
      (0.5 * mse_loss(agent.value(states), targets) - gain).backward();
      optim::clip_grad_norm_(optimizer.parameters(), 0.5);
      optimizer.step();
    }
  }
}

void train(int64_t most_rounds, const std::string& onnx_path) {
  samples::check_onnx_path(onnx_path);
  const Agent agent;
  optim::Adam optimizer(agent.parameters(), {.lr = 1e-3, .eps = 1e-5});
  optim::LinearLR schedule(optimizer, {.start_factor = 1, .end_factor = 0, .total_iters = most_rounds});
  std::vector<CartPole> carts(kCarts);
  std::vector<double> returns;

  double mean_return = 0;
  int round = 0;
  while (round < most_rounds && mean_return < kGoal) {
    learn(agent, optimizer, play(agent, carts, returns));
    schedule.step();
    if (!returns.empty()) mean_return = tensor(returns).slice(0, -kGoalEpisodes).mean().item<double>();
    samples::log_scalar("train/mean_return", mean_return);
    if (++round % 10 == 0)
      std::printf("round %3d  %4zu episodes  mean return %.1f\n", round, returns.size(), mean_return);
  }
  samples::save_onnx(onnx_path, agent, std::cref(agent.actor), zeros({1, CartPole::kObservations}),
                     "observations");
  std::printf("%s in %d rounds\nmean return: %.1f\n", mean_return >= kGoal ? "solved" : "not solved", round,
              mean_return);
}

}  // namespace

int main(int argc, char** argv) {
  int64_t rounds = 400;
  std::string onnx_path;
  return samples::run(argc, argv,
                      "Balances a pole with PPO, until the last 100 episodes have a mean return of 475.",
                      {{"--rounds", rounds, "The most rounds of 1,024 ticks to play"},
                       {"--onnx", onnx_path, "Export the policy to this ONNX file"}},
                      [&] { train(rounds, onnx_path); });
}
