// Times the per-sample gradients of a small classifier, through `vmap` and through a loop.
// Usage: bench-per_sample [BATCH...]
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <eagre/eagre.hpp>

namespace {

using namespace eagre;
using Gradients = std::vector<Tensor>;

constexpr int64_t kFeatures = 16;
constexpr int64_t kWidth = 32;
constexpr int64_t kClasses = 4;
constexpr int kRuns = 201;

double median_microseconds(const std::function<Gradients()>& run) {
  std::vector<double> times;
  for (int i = 0; i < kRuns; ++i) {
    const auto start = std::chrono::steady_clock::now();
    run();
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::nth_element(times, times.begin() + kRuns / 2);
  return times[kRuns / 2];
}

bool compare(int64_t batch) {
  manual_seed(0);
  nn::Sequential model(nn::Linear(kFeatures, kWidth), nn::Tanh(), nn::Linear(kWidth, kWidth), nn::Tanh(),
                       nn::Linear(kWidth, kClasses));
  const std::vector<Tensor> parameters = model.parameters();
  const Tensor inputs = randn({batch, kFeatures});
  const Tensor labels = randint(kClasses, {batch});
  const auto loss = [&](const Tensor& input, const Tensor& label) {
    return cross_entropy_loss(model(input), label);
  };

  const auto by_loop = [&] {
    std::vector<Gradients> columns(parameters.size());
    for (int64_t sample = 0; sample < batch; ++sample) {
      const Gradients gradients = autograd::grad(loss(inputs[sample], labels[sample]), parameters);
      for (size_t i = 0; i < columns.size(); ++i) columns[i].push_back(gradients[i]);
    }
    Gradients stacked;
    for (const Gradients& column : columns) stacked.push_back(stack(column));
    return stacked;
  };
  const auto by_vmap = [&, per_sample = vmap(grad(loss, parameters))] {
    const NoGradGuard first_order_only;
    return per_sample(inputs, labels);
  };

  const auto agree = [](const Tensor& a, const Tensor& b) { return allclose(a, b, 1e-4, 1e-6); };
  if (!std::ranges::equal(by_loop(), by_vmap(), agree)) return false;
  const double loop = median_microseconds(by_loop);
  const double mapped = median_microseconds(by_vmap);
  std::printf("batch %4d: loop %7.0f us, vmap %6.0f us, %.1f times faster\n", static_cast<int>(batch), loop,
              mapped, loop / mapped);
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<int64_t> batches;
  for (int i = 1; i < argc; ++i) batches.push_back(std::strtoll(argv[i], nullptr, 10));
  if (batches.empty()) batches = {32, 128, 512};
  if (std::ranges::all_of(batches, compare)) return 0;
  std::fputs("the gradients differ\n", stderr);
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
