// Shows that time and memory grow linearly with the length of a sequence, a tree and a chain, and what share
// of the records goes through segment plans.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <eagre/eagre.hpp>
#include <functional>

namespace {

using eagre::Tensor;
using Loss = std::function<Tensor(int64_t size)>;

Tensor weight(eagre::IntArrayRef sizes) { return (eagre::randn(sizes) * 0.1).requires_grad_(); }

// The input needs a gradient too, which would be quadratic if each step's were a dense tensor.
Loss sequence() {
  return [w = weight({64, 64}), b = weight({64})](int64_t length) {
    const Tensor x = eagre::zeros({length, 8, 64}).requires_grad_();
    Tensor h = eagre::zeros({8, 64});
    for (int64_t t = 0; t < length; ++t) h = (eagre::linear(h, w, b) + x[t]).tanh();
    return h.sum();
  };
}

Loss tree() {
  return [words = weight({1000, 64}), w = weight({64, 128})](int64_t leaves) {
    std::vector<Tensor> stack;
    for (int64_t leaf = 0; leaf < leaves; ++leaf) {
      stack.push_back(eagre::embedding(words, eagre::full({1}, leaf % 1000)));
      while (stack.size() > 1 && (leaf + 1 == leaves || eagre::rand({}).item<double>() < 0.5)) {
        const Tensor pair = eagre::cat({stack[stack.size() - 2], stack.back()}, 1);
        stack.pop_back();
        stack.back() = eagre::linear(pair, w).tanh();
      }
    }
    return stack[0].sum();
  };
}

Loss chain() {
  return [w = weight({16})](int64_t length) {
    Tensor h = eagre::ones({16});
    for (int64_t i = 0; i < length; i += 2) h = (h + w).tanh();
    return h.sum();
  };
}

struct Cost {
  double milliseconds = 1e30, megabytes = 0, planned = 0;
};

Cost measure(const Loss& loss_of, int64_t size) {
  Cost cost;
  for (int round = 0; round < 5; ++round) {
    const eagre::Stats before = eagre::stats();
    const auto start = std::chrono::steady_clock::now();
    {
      const Tensor loss = loss_of(size);
      cost.megabytes = static_cast<double>(eagre::stats().live_bytes - before.live_bytes) / 1e6;
      loss.backward();
    }
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
    cost.milliseconds = std::min(cost.milliseconds, elapsed.count());
    const auto planned = static_cast<double>(eagre::stats().planned_records - before.planned_records);
    cost.planned =
        planned /
        (planned + static_cast<double>(eagre::stats().unplanned_records - before.unplanned_records));
  }
  return cost;
}

void report(const char* name, const Loss& loss_of, int smallest) {
  for (const int size : {smallest, 10 * smallest, 100 * smallest}) {
    const Cost cost = measure(loss_of, size);
    std::printf("%-9s %7d %9.2f %9.2f %8.0f%%\n", name, size, 1e3 * cost.milliseconds / size,
                1e3 * cost.megabytes / size, 100 * cost.planned);
  }
}

}  // namespace

int main() try {
  eagre::manual_seed(0);
  std::puts("model        size   us each   kB each   planned");
  report("sequence", sequence(), 300);
  report("tree", tree(), 300);
  report("chain", chain(), 5000);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
