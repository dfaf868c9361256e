// Deep Q-learning, with a replay buffer and a target network, finds the shortest ways through a maze.
#include <cmath>
#include <eagre/eagre.hpp>

#include "support/catch.hpp"

using namespace eagre;

namespace {

constexpr int64_t kSide = 4, kCells = kSide * kSide, kMoves = 4, kGoal = 3;
constexpr std::string_view kMaze =
    "..#G"
    "..#."
    ".##."
    "....";
constexpr std::array<int64_t, kCells> kDistances{9, 10, 0, 0, 8, 9, 0, 1, 7, 0, 0, 2, 6, 5, 4, 3};
constexpr double kDiscount = 0.8;

int64_t after(int64_t cell, int64_t move) {
  const int64_t row = cell / kSide + (move == 0) - (move == 1),
                column = cell % kSide + (move == 2) - (move == 3);
  const bool is_inside = row >= 0 && row < kSide && column >= 0 && column < kSide;
  return is_inside && kMaze[row * kSide + column] != '#' ? row * kSide + column : cell;
}

int64_t random_start() {
  const auto cell = randint(kCells, {}).item<int64_t>();
  return kMaze[cell] == '.' ? cell : random_start();
}

Tensor observe(int64_t cell) { return one_hot(tensor(cell), kCells).to(kFloat32); }

class ReplayBuffer {
 public:
  void push(int64_t cell, int64_t move, int64_t next) {
    const int64_t slot = count_++ % kCapacity;
    states_[slot] = observe(cell);
    moves_[slot] = move;
    next_states_[slot] = observe(next);
    is_over_[slot] = next == kGoal;
  }

  std::array<Tensor, 4> sample(int64_t size) const {
    const Tensor rows = randint(std::min(count_, kCapacity), {size});
    return {states_[rows], moves_[rows], next_states_[rows], is_over_[rows]};
  }

 private:
  static constexpr int64_t kCapacity = 1000;

  Tensor states_ = zeros({kCapacity, kCells}), next_states_ = zeros({kCapacity, kCells});
  Tensor moves_ = zeros(kCapacity, kInt64), is_over_ = zeros(kCapacity, kBool);
  int64_t count_ = 0;
};

int64_t best_move(const nn::Sequential& network, int64_t cell) {
  const NoGradGuard no_grad;
  return network(observe(cell)).argmax().item<int64_t>();
}

void learn(const nn::Sequential& network, const nn::Sequential& target, optim::Optimizer& optimizer,
           const ReplayBuffer& buffer) {
  const auto [states, moves, next_states, is_over] = buffer.sample(64);
  const Tensor wanted = where(is_over, 1.0, kDiscount * target(next_states).amax(1));
  optimizer.zero_grad();
  smooth_l1_loss(network(states).gather(1, moves.unsqueeze(1)).squeeze(1), wanted).backward();
  optim::clip_grad_norm_(network.parameters(), 10);
  optimizer.step();
}

}  // namespace

TEST_CASE("a DQN finds the shortest ways through a maze") {
  manual_seed(0);
  const nn::Sequential network{nn::Linear(kCells, 64), nn::ReLU(), nn::Linear(64, kMoves)};
  nn::Sequential target = network.clone();
  target.requires_grad_(false);
  optim::Adam optimizer(network.parameters(), {.lr = 3e-3});
  ReplayBuffer buffer;

  constexpr int kSteps = 3000, kLongestEpisode = 5, kTargetPeriod = 50;
  for (int64_t step = 0, cell = kGoal; step < kSteps; ++step) {
    if (cell == kGoal || step % kLongestEpisode == 0) cell = random_start();
    const bool explores = eagre::rand({}).item<double>() < 0.7;
    const int64_t move = explores ? randint(kMoves, {}).item<int64_t>() : best_move(network, cell);
    buffer.push(cell, move, after(cell, move));
    cell = after(cell, move);
    learn(network, target, optimizer, buffer);
    if (step % kTargetPeriod == 0) target.load_state_dict(network.state_dict());
  }

  for (int64_t cell = 0; cell < kCells; ++cell) {
    if (kMaze[cell] != '.') continue;
    CAPTURE(cell);
    CHECK(kDistances[after(cell, best_move(network, cell))] == kDistances[cell] - 1);
    CHECK(network(observe(cell)).max().item<double>() ==
          Approx(std::pow(kDiscount, kDistances[cell] - 1)).margin(0.03));
  }
}
