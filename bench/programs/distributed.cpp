// Trains ResNet-20 on ranks of one thread and 32 images each, and compares their throughput with that of one
// process. Usage: mpirun -n RANKS bench-distributed
#include <chrono>
#include <cstdio>
#include <eagre/distributed.hpp>
#include <eagre/eagre.hpp>

using namespace eagre;

namespace {

constexpr int64_t kBatchSize = 32;
constexpr int kRounds = 8, kStepsInRound = 10;

// The architecture of workloads/resnet20.cpp, as modules.
struct ConvNorm : nn::Module<ConvNorm> {
  ConvNorm(int64_t in, int64_t out, int64_t size, int64_t stride)
      : conv(in, out, size, {.stride = stride, .padding = size / 2, .bias = false}), norm(out) {}
  nn::Members members() override { return {{"conv", conv}, {"norm", norm}}; }
  Tensor forward(const Tensor& x) { return norm(conv(x)); }

  nn::Conv2d conv;
  nn::BatchNorm2d norm;
};

struct Block : nn::Module<Block> {
  Block(int64_t in, int64_t out) : first(in, out, 3, out / in), second(out, out, 3, 1) {
    if (in != out) shortcut.emplace(in, out, 1, 2);
  }
  nn::Members members() override { return {{"first", first}, {"second", second}, {"shortcut", shortcut}}; }
  Tensor forward(const Tensor& x) {
    return (second(first(x).relu()) + (shortcut ? (*shortcut)(x) : x)).relu();
  }

  ConvNorm first, second;
  std::optional<ConvNorm> shortcut;
};

struct ResNet20 : nn::Module<ResNet20> {
  ResNet20() {
    int64_t in = 16;
    for (const int64_t out : {16, 16, 16, 32, 32, 32, 64, 64, 64})
      blocks.push_back(Block(std::exchange(in, out), out));
  }
  nn::Members members() override { return {{"stem", stem}, {"blocks", blocks}, {"head", head}}; }
  Tensor forward(const Tensor& x) { return head(blocks(stem(x).relu()).mean({2, 3})); }

  ConvNorm stem{3, 16, 3, 1};
  nn::Sequential blocks;
  nn::Linear head{64, 10};
};

struct Trainer {
  void step(const std::function<void(const Tensor&)>& backward) {
    optimizer.zero_grad();
    backward(cross_entropy_loss(model(images), randint(10, {kBatchSize})));
    optimizer.step();
  }

  ResNet20 model;
  optim::SGD optimizer{model.parameters(), {.lr = 0.003, .momentum = 0.9}};
  Tensor images = randn({kBatchSize, 3, 32, 32});
};

// Until the slowest rank is done.
double step_seconds(const std::function<void()>& step) {
  distributed::barrier();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kStepsInRound; ++i) step();
  distributed::barrier();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kStepsInRound;
}

struct Case {
  const char* name;
  int ranks;
  std::function<void()> step;
  double seconds = 0;
};

void compare() {
  set_num_threads(1);
  const int ranks = distributed::world_size();
  Trainer plain, wrapped;
  distributed::DataParallel parallel(wrapped.model);
  distributed::StepSummary summary;
  const auto plain_step = [&] { plain.step([](const Tensor& loss) { loss.backward(); }); };
  const auto step_on_first_rank = [&] {
    if (distributed::rank() == 0) plain_step();
  };
  const auto parallel_step = [&] {
    wrapped.step([&](const Tensor& loss) { summary = parallel.backward(loss, kBatchSize); });
  };
  std::vector<Case> cases = {{"one process", 1, step_on_first_rank},
                             {"data-parallel", ranks, parallel_step},
                             {"without exchange", ranks, plain_step}};

  // The cases take turns, so that a change in the machine's speed touches them alike.
  for (const Case& each : cases) step_seconds(each.step);
  for (int round = 0; round < kRounds; ++round) {
    for (Case& each : cases) each.seconds += step_seconds(each.step) / kRounds;
  }

  if (distributed::rank() != 0) return;
  std::printf("%-18s %5s %8s %9s %8s\n", "", "ranks", "ms/step", "images/s", "speed-up");
  for (const Case& each : cases) {
    std::printf("%-18s %5d %8.2f %9.0f %8.2f\n", each.name, each.ranks, 1e3 * each.seconds,
                kBatchSize * each.ranks / each.seconds, each.ranks * cases[0].seconds / each.seconds);
  }
  std::printf("%ld bytes a step; %ld of %ld buckets started during backward\n", summary.bytes,
              summary.overlapped_buckets, summary.buckets);
}

}  // namespace

int main() { distributed::run(compare); }
