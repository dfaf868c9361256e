// Times a training step of each workload, eagerly and with its loss under `jit`, checked and pure.
// Usage: bench-jit [THREADS [SECONDS [NAME]]]
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "workload.hpp"

// What the workloads find in place of the functions of the same names in `workload.hpp`.
namespace bench::switchable {

enum class Mode : uint8_t { Eager, Checked, Pure };
Mode mode = Mode::Eager;

struct Labels {
  void draw() const {
    std::generate_n(values.data_ptr<int64_t>(), values.numel(), [this] { return random_below(classes); });
  }

  Tensor values;
  int64_t classes;
};

// A pure trace captures its labels, which are drawn again before each call.
std::vector<Labels> captured_labels;

Tensor labels(const Sizes& sizes, int64_t classes) {
  if (mode != Mode::Pure) return bench::labels(sizes, classes);
  captured_labels.push_back({ml::empty(sizes, ml::kInt64), classes});
  captured_labels.back().draw();
  return captured_labels.back().values;
}

template <class Optimizer, class Loss>
Step train(const Optimizer& optimizer, const Loss& loss) {
  captured_labels.clear();
  return bench::train(optimizer, [loss, checked = ml::jit(loss), pure = ml::jit(loss, {.pure = true})] {
    if (mode != Mode::Pure) return mode == Mode::Eager ? loss() : checked();
    for (const Labels& captured : captured_labels) captured.draw();
    return pure();
  });
}

}  // namespace bench::switchable

// clang-format off
namespace bench {
namespace cnn { using switchable::labels, switchable::train; }
namespace elementwise { using switchable::train; }
namespace ensemble { using switchable::train; }
namespace gpt { using switchable::labels, switchable::train; }
namespace lstm { using switchable::labels, switchable::train; }
namespace pinn { using switchable::train; }
namespace policy_mlp { using switchable::train; }
namespace resnet20 { using switchable::labels, switchable::train; }
namespace tiny_ops { using switchable::train; }
namespace wide_mlp { using switchable::labels, switchable::train; }
}  // namespace bench
// clang-format on

// NOLINTBEGIN(bugprone-suspicious-include): the same sources, compiled against the functions above.
#include "workloads/cnn.cpp"
#include "workloads/elementwise.cpp"
#include "workloads/ensemble.cpp"
#include "workloads/gpt.cpp"
#include "workloads/lstm.cpp"
#include "workloads/pinn.cpp"
#include "workloads/policy_mlp.cpp"
#include "workloads/resnet20.cpp"
#include "workloads/tiny_ops.cpp"
#include "workloads/wide_mlp.cpp"
// NOLINTEND(bugprone-suspicious-include)

// The workload of this name builds a new tree at each step, in C++, so only its gates can be compiled.
namespace bench::tree_lstm {
namespace {

struct State {
  Tensor h, c;
};

State combine(const Tensor& joined, const Tensor& left, const Tensor& right) {
  const auto gates = joined.chunk(5, 1);
  const Tensor c =
      gates[0].sigmoid() * gates[1].tanh() + gates[2].sigmoid() * left + gates[3].sigmoid() * right;
  return {gates[4].sigmoid() * c.tanh(), c};
}

struct Model {
  State operator()(int64_t leaves) const {
    if (leaves == 1) {
      const Tensor word = labels({1}, 1000);
      return cell("leaf", [&] {
        const Tensor c = ml::embedding(words, word);
        return State{c.tanh(), c};
      });
    }
    const int64_t split = 1 + random_below(leaves - 1);
    const State left = (*this)(split);
    const State right = (*this)(leaves - split);
    return cell("branch", [&] {
      const Tensor joined = join(ml::cat({left.h, right.h}, 1));
      using enum switchable::Mode;
      if (switchable::mode == Eager) return combine(joined, left.c, right.c);
      return (switchable::mode == Pure ? pure : checked)(joined, left.c, right.c);
    });
  }

  Tensor words = parameter(uniform({1000, 128}));
  Dense join{256, 640};
  ml::Jitted<decltype(&combine)> checked = ml::jit(&combine), pure = ml::jit(&combine, {.pure = true});
};

Step make() {
  const Model model;
  const Dense head(128, 5);
  return train(sgd(parameters(), 0.003),
               [=] { return ml::cross_entropy_loss(head(model(20 + random_below(40)).h), labels({1}, 5)); });
}

const Register kRegistered{"tree_lstm", make};

}  // namespace
}  // namespace bench::tree_lstm

namespace {

// The modes take short turns and are compared within a round, so that a change in the machine's speed hits
// all.
constexpr double kTurnSeconds = 0.01;
constexpr size_t kLeastRounds = 5;
constexpr int kWarmUpSteps = 3;

double mean_step_ms(const bench::Step& step, int mode, int least_steps, double seconds) {
  bench::switchable::mode = static_cast<bench::switchable::Mode>(mode);
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [start] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  int steps = 0;
  for (; steps < least_steps || elapsed() < seconds; ++steps) step();
  return elapsed() * 1e3 / steps;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  ml::set_num_threads(argc > 1 ? std::stoi(argv[1]) : 1);
  const std::chrono::duration<double> length(argc > 2 ? std::stod(argv[2]) : 2.0);
  std::printf("%-12s %10s %10s %10s %15s\n", "workload", "eager ms", "jit gain", "pure gain",
              "first step ms");
  for (const auto& [name, make] : bench::workloads()) {
    if (argc > 3 && name != argv[3]) continue;
    bench::parameters().clear();
    const bench::Step step = make();
    mean_step_ms(step, 0, kWarmUpSteps, 0);
    const double first = mean_step_ms(step, 1, 1, 0);
    mean_step_ms(step, 2, 1, 0);
    std::vector<double> eager, checked_gains, pure_gains;
    const auto end = std::chrono::steady_clock::now() + length;
    while (eager.size() < kLeastRounds || std::chrono::steady_clock::now() < end) {
      eager.push_back(mean_step_ms(step, 0, 1, kTurnSeconds));
      checked_gains.push_back(eager.back() / mean_step_ms(step, 1, 1, kTurnSeconds));
      pure_gains.push_back(eager.back() / mean_step_ms(step, 2, 1, kTurnSeconds));
    }
    std::printf("%-12s %10.3f %10.2f %10.2f %15.1f\n", name.c_str(), median(eager), median(checked_gains),
                median(pure_gains), first);
  }
}
