// Trains for a long time on shapes and structures that keep changing, and prints how memory develops.
//
// Usage: bench-soak [SECONDS]    600 by default
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <eagre/eagre.hpp>
#include <fstream>
#include <random>

using namespace eagre;

namespace {

constexpr int64_t kWidth = 32, kClasses = 10, kVocabulary = 200;
constexpr int kReports = 20;

int64_t between(int64_t low, int64_t high) {
  static std::mt19937 generator(0);  // NOLINT(bugprone-random-generator-seed): runs are meant to repeat.
  return std::uniform_int_distribution(low, high)(generator);
}

// Four encoders, each of which makes up an input of a new shape and returns `[batch, kWidth]`.
struct Net : nn::Module<Net> {
  nn::Sequential convolutions{nn::Conv2d(3, 16, 3, {.padding = 1}),
                              nn::BatchNorm2d(16),
                              nn::ReLU(),
                              nn::MaxPool2d(2),
                              nn::Conv2d(16, kWidth, 3),
                              nn::AdaptiveAvgPool2d(1),
                              nn::Flatten()};
  nn::Embedding tokens{kVocabulary, kWidth};
  nn::LSTM lstm{kWidth, kWidth};
  nn::TransformerEncoderLayer attention{kWidth, 4, {.dim_feedforward = 64, .batch_first = true}};
  nn::Linear join{2 * kWidth, kWidth}, head{kWidth, kClasses};

  nn::Members members() override {
    return {{"convolutions", convolutions}, {"tokens", tokens}, {"lstm", lstm},
            {"attention", attention},       {"join", join},     {"head", head}};
  }

  Tensor images(int64_t batch) const {
    return convolutions(randn({batch, 3, between(8, 40), between(8, 40)}));
  }

  Tensor sequences(int64_t batch) const {
    const int64_t length = between(1, 40);
    const Tensor input = tokens(randint(kVocabulary, {length, batch}));
    return std::get<1>(lstm(input, {}, randint(1, length + 1, {batch}))).h[0];
  }

  Tensor sentences(int64_t batch) const {
    const int64_t length = between(1, 64);
    const Tensor padding = arange(length) >= randint(1, length + 1, {batch, 1});
    return attention(tokens(randint(kVocabulary, {batch, length})), {.key_padding_mask = padding}).mean(1);
  }

  // The ops and their constants are random too, so that new plans never stop coming.
  Tensor tree(int64_t batch, int64_t depth) const {
    if (depth == 0) return tokens(randint(kVocabulary, {batch}));
    const Tensor left = tree(batch, depth - 1);
    switch (between(0, 4)) {
      case 0: return left.sin() * (static_cast<double>(between(1, 1'000'000)) / 1e6);
      case 1: return left.sigmoid() * tree(batch, between(0, depth - 1));
      case 2: return left.clone().add_(tree(batch, between(0, depth - 1))).relu_();
      case 3: return cell("rolled", [&] { return left.roll(between(1, kWidth), 1).softmax(1) - left; });
      default: return join(cat({left, tree(batch, between(0, depth - 1))}, 1)).tanh();
    }
  }

  Tensor forward(int64_t batch) const {
    switch (between(0, 3)) {
      case 0: return head(images(batch));
      case 1: return head(sequences(batch));
      case 2: return head(sentences(batch));
      default: return head(tree(batch, between(1, 8)));
    }
  }
};

// Now and then a step has a hook, a second derivative, or a graph that is dropped without a backward pass.
void step(const Net& model, optim::Optimizer& optimizer) {
  const int64_t batch = between(2, 24);
  const Tensor scores = model(batch);
  Tensor loss = cross_entropy_loss(scores, randint(kClasses, {batch}));
  switch (between(0, 9)) {
    case 0: return;
    case 1: scores.register_hook([](const Tensor& gradient) { return gradient.clamp(-1, 1); }); break;
    case 2:
      loss = loss + autograd::grad(loss, model.head.weight, {}, {}, /*create_graph=*/true)[0].square().sum();
      break;
    default: break;
  }
  optimizer.zero_grad();
  loss.backward();
  optimizer.step();
}

int64_t resident_bytes() {
  int64_t total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

void report(double seconds, int64_t steps) {
  const auto megabytes = [](int64_t bytes) { return static_cast<double>(bytes) / 1e6; };
  const Stats now = stats();
  std::printf("%7.0f %9lld %12.1f %8.2f %10.1f %9.2f %9lld\n", seconds, static_cast<long long>(steps),
              megabytes(resident_bytes()), megabytes(now.live_bytes), megabytes(now.cached_bytes),
              megabytes(now.plan_cache_bytes), static_cast<long long>(now.plans_compiled));
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const double duration = argc > 1 ? std::strtod(argv[1], nullptr) : 600;
  if (argc > 2 || !(duration > 0)) {
    std::fputs("usage: bench-soak [SECONDS]\n", stderr);
    return 2;
  }

  manual_seed(0);
  const Net model;
  optim::AdamW optimizer(model.parameters());
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  std::puts("seconds     steps  resident MB  live MB  cached MB  plans MB  compiled");
  int64_t steps = 0;
  for (int part = 1; part <= kReports; ++part) {
    for (; elapsed() < duration * part / kReports; ++steps) step(model, optimizer);
    optimizer.zero_grad();
    report(elapsed(), steps);
  }
}
