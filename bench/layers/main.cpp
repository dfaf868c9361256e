// Times convolutions and products from real networks beside plain oneDNN. Usage: bench-layers [PART OF A
// NAME]
//
// The last columns are the evidence for each kernel of Eagre's own: how many times longer each pass takes
// through oneDNN, and a whole step whose shape is new.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>

#include "eagre/runtime.hpp"
#include "layers/layer.hpp"

namespace {

using layers::Pass, layers::Run;

constexpr int kRounds = 7;
constexpr double kRoundSeconds = 0.003;
constexpr double kMeanLimit = 1.15, kWorstLimit = 1.5;

double seconds_of(const Run& run, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

struct Times {
  double chosen = INFINITY, own = INFINITY, onednn = INFINITY, plain = INFINITY;
};

// The ways take turns, and each counts at its best. A pass that oneDNN has no kernel for is left out.
Times time_pass(const Pass& pass) {
  if (!pass.onednn()) return {0, NAN, NAN, 0};
  const Run onednn = pass.onednn;
  Times best;
  const std::array ways{std::pair(&pass.chosen, &best.chosen), std::pair(&pass.own, &best.own),
                        std::pair(&onednn, &best.onednn), std::pair(&pass.plain, &best.plain)};
  for (const auto& [run, seconds] : ways) (*run)();
  const int calls = 1 + static_cast<int>(kRoundSeconds / seconds_of(pass.chosen, 1));
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& [run, seconds] : ways) *seconds = std::min(*seconds, seconds_of(*run, calls));
  }
  return best;
}

double onednn_cost_on_new_shapes(const layers::Layer& layer) {
  double own = 0, onednn = 0;
  for (const int64_t extra : {1, 2, 3}) {
    for (const Pass& pass : layer.make(extra)) {
      pass.own();
      const double first_call = seconds_of(pass.onednn, 1);
      if (!pass.onednn()) continue;
      onednn += first_call;
      own += seconds_of(pass.own, 1);
    }
  }
  return onednn / own;
}

// Returns Eagre's time over plain oneDNN's.
double report(const layers::Layer& layer) {
  std::array<Times, 3> times;
  std::ranges::transform(layer.make(0), times.begin(), time_pass);
  const double chosen = times[0].chosen + times[1].chosen + times[2].chosen;
  const double plain = times[0].plain + times[1].plain + times[2].plain;
  std::printf("%-20s %9.3f %9.3f %6.2f  ", layer.name.c_str(), 1e3 * chosen, 1e3 * plain, chosen / plain);
  for (const Times& pass : times) std::printf(" %8.2f", pass.onednn / pass.own);
  std::printf(" %10.2f\n", onednn_cost_on_new_shapes(layer));
  std::fflush(stdout);
  eagre::empty_cache();
  return chosen / plain;
}

}  // namespace

int main(int argc, char** argv) {
  std::printf("%-20s %9s %9s %6s   %8s %8s %8s %10s\n", "layer", "Eagre ms", "oneDNN", "ratio", "forward",
              "input", "weight", "new shape");
  double sum = 0, worst = 0;
  int count = 0;
  for (const auto& family : {layers::convolutions(), layers::products()}) {
    for (const layers::Layer& layer : family) {
      if (argc > 1 && layer.name.find(argv[1]) == std::string::npos) continue;
      const double ratio = report(layer);
      sum += ratio;
      worst = std::max(worst, ratio);
      ++count;
    }
  }
  std::printf("%d layers: Eagre takes %.2f of oneDNN's time on average, and %.2f at worst\n", count,
              sum / count, worst);
  return sum / count <= kMeanLimit && worst <= kWorstLimit ? 0 : 1;
}
