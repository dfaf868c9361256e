// A Tree-LSTM (Tai, Socher and Manning, 2015) learns to evaluate expressions. Each one makes a different
// graph.
#include <cstdio>
#include <eagre/eagre.hpp>

#include "common/command_line.hpp"
#include "common/metrics.hpp"
#include "tree_lstm/expression.hpp"

using namespace eagre;

namespace {

constexpr int64_t kWidth = 64;
constexpr int kMostOperators = 6;
constexpr int64_t kBatchSize = 16;
constexpr int64_t kStepsPerEpoch = 500;

struct Settings {
  int64_t epochs = 10;
  int64_t test_trees = 2000;
};

// Joins the states of two operands. The operator adds its own bias to the gates.
struct Branch : nn::Module<Branch> {
  nn::Linear gates{2 * kWidth, 5 * kWidth, {.bias = false}};

  nn::Members members() override { return {{"gates", gates}}; }

  nn::LSTMState forward(const Tensor& bias, const nn::LSTMState& left, const nn::LSTMState& right) const {
    const std::vector<Tensor> g = (gates(cat({left.h, right.h})) + bias).chunk(5);
    const Tensor c = g[0].sigmoid() * g[1].tanh() + g[2].sigmoid() * left.c + g[3].sigmoid() * right.c;
    return {g[4].sigmoid() * c.tanh(), c};
  }
};

struct TreeLstm : nn::Module<TreeLstm> {
  nn::Parameter digits{randn({Expression::kDigits, kWidth})};
  nn::Parameter operators{randn({Expression::kOperators.size(), 5 * kWidth})};
  Branch branch;
  nn::Linear head{kWidth, Expression::kDigits};

  nn::Members members() override {
    return {{"digits", digits}, {"operators", operators}, {"branch", branch}, {"head", head}};
  }

  nn::LSTMState encode(const Expression& tree) const {
    if (tree.operands.empty()) return {digits[tree.symbol].tanh(), digits[tree.symbol]};
    const nn::LSTMState left = encode(tree.operands[0]), right = encode(tree.operands[1]);
    return branch(operators[tree.symbol - Expression::kDigits], left, right);
  }

  Tensor forward(const std::vector<Expression>& trees) const {
    std::vector<Tensor> roots;
    roots.reserve(trees.size());
    for (const Expression& tree : trees) roots.push_back(encode(tree).h);
    return head(stack(roots));
  }
};

std::pair<std::vector<Expression>, Tensor> random_batch(int64_t size, std::mt19937_64& generator) {
  std::vector<Expression> trees;
  std::vector<int64_t> values;
  for (int64_t i = 0; i < size; ++i) {
    trees.push_back(Expression::random(1 + static_cast<int>(i % kMostOperators), generator));
    values.push_back(trees.back().value());
  }
  return {trees, tensor(values)};
}

void train(const Settings& settings) {
  std::mt19937_64 generator(get_rng_state().seed);
  TreeLstm model;
  optim::Adam optimizer(model.parameters(), {.lr = 1e-2});
  optim::CosineAnnealingLR schedule(optimizer, settings.epochs);

  for (int64_t epoch = 1; epoch <= settings.epochs; ++epoch) {
    data::ProgressBar progress("epoch " + std::to_string(epoch), kStepsPerEpoch * kBatchSize,
                               {.unit = "trees"});
    for (int64_t step = 0; step < kStepsPerEpoch; ++step) {
      const auto [trees, values] = random_batch(kBatchSize, generator);
      optimizer.zero_grad();
      const Tensor loss = cross_entropy_loss(model(trees), values);
      loss.backward();
      optimizer.step();
      progress.advance(kBatchSize, {{"loss", loss.item<double>()}});
      samples::log_scalar("train/loss", loss.item<double>());
    }
    schedule.step();
    samples::log_parameters(model, epoch * kStepsPerEpoch);
  }

  const NoGradGuard no_grad;
  const auto [trees, values] = random_batch(settings.test_trees, generator);
  const Tensor answers = model(trees).argmax(1);
  for (int i = 0; i < kMostOperators && i < settings.test_trees; ++i)
    std::printf("%s = %d, and the model says %d\n", trees[i].text().c_str(), trees[i].value(),
                answers[i].item<int>());
  std::printf("test accuracy: %.1f%%\n", 100 * (answers == values).mean(kFloat64).item<double>());
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return samples::run(argc, argv, "Trains a Tree-LSTM to evaluate random expressions.",
                      {{"--epochs", settings.epochs, "Rounds of 8,000 new trees"},
                       {"--test-trees", settings.test_trees, "New trees to test on"}},
                      [&] { train(settings); });
}
