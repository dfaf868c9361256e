// The step of the `lstm` workload through `nn::LSTM`, as the PyTorch peer takes it. It prints the median
// time. Usage: bench-recurrent [THREADS [SECONDS]]
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "workload.hpp"

int main(int argc, char** argv) {
  using Clock = std::chrono::steady_clock;
  ml::set_num_threads(argc > 1 ? std::stoi(argv[1]) : 1);
  const ml::nn::LSTM lstm(64, 128);
  const bench::Dense head(128, 10);
  for (const ml::Tensor& weight : lstm.parameters()) bench::parameters().push_back(weight);
  const ml::Tensor x = bench::uniform({50, 16, 64});
  const bench::Step step = bench::train(bench::adam(bench::parameters(), 1e-3), [&] {
    return ml::cross_entropy_loss(head(std::get<1>(lstm(x)).h[0]), bench::labels({16}, 10));
  });

  std::vector<double> times;
  const auto end = Clock::now() + std::chrono::duration<double>(argc > 2 ? std::stod(argv[2]) : 1.0);
  do {
    const Clock::time_point start = Clock::now();
    step();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  } while (Clock::now() < end);
  std::ranges::sort(times);
  std::printf("%.3f ms\n", times[times.size() / 2]);
}
