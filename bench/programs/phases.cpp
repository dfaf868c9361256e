// Times the forward pass, the backward pass and the update of a workload whose cost lies in the engine.
// Usage: bench-phases NAME [THREADS [SECONDS]]. It prints the median of each in microseconds, as a JSON line.
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>

#include "workload.hpp"

// What the workloads find in place of the function of the same name in `workload.hpp`.
namespace bench::phased {

using Clock = std::chrono::steady_clock;
std::array<std::vector<double>, 3> microseconds;

template <class Optimizer, class Loss>
Step train(const Optimizer& optimizer, const Loss& compute_loss) {
  return [optimizer, compute_loss] {
    optimizer->zero_grad();
    Clock::time_point start = Clock::now();
    const auto end_phase = [&](size_t phase) {
      const Clock::time_point began = std::exchange(start, Clock::now());
      microseconds[phase].push_back(std::chrono::duration<double, std::micro>(start - began).count());
    };
    Tensor loss = compute_loss();
    end_phase(0);
    loss.backward();
    const auto value = std::exchange(loss, Tensor()).item<double>();
    end_phase(1);
    optimizer->step();
    end_phase(2);
    return value;
  };
}

double median(size_t phase) {
  std::ranges::sort(microseconds[phase]);
  return microseconds[phase][microseconds[phase].size() / 2];
}

}  // namespace bench::phased

#define BENCH_TRAIN phased::train
#include "engine_workloads.hpp"

int main(int argc, char** argv) {
  using namespace bench::phased;
  if (argc < 2) {
    for (const auto& [name, make] : bench::workloads()) std::puts(name.c_str());
    return 0;
  }
  ml::set_num_threads(argc > 2 ? std::stoi(argv[2]) : 1);
  const bench::Step step = bench::workloads().at(argv[1])();
  const auto end = Clock::now() + std::chrono::duration<double>(argc > 3 ? std::stod(argv[3]) : 0.5);
  do {
    step();
  } while (Clock::now() < end);
  std::printf("{\"forward\": %.1f, \"backward\": %.1f, \"update\": %.1f}\n", median(0), median(1), median(2));
}
