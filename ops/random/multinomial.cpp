#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/dispatch.hpp"
#include "core/random.hpp"
#include "core/threads/parallel.hpp"
#include "eagre/ops.hpp"
#include "kernels/loop/random.hpp"
#include "ops/apply.hpp"
#include "ops/layout.hpp"

namespace eagre {
namespace ops {
namespace {

constexpr std::string_view kName = "multinomial";
// A scalar random number costs about as much as this many elements of a simple pass.
constexpr int64_t kCostOfSample = 64;

// The random numbers of one row.
struct RowRandom {
  double unit(size_t index) const {
    return kernels::unit_double(core::random_block(draw, first_block + index).data());
  }

  RandomState draw;
  uint64_t first_block;
};

void check_weights(const std::vector<double>& weights, int64_t positives_needed) {
  for (const double weight : weights) {
    if (!(weight >= 0) || std::isinf(weight))
      fail(kName, "expected finite weights of at least 0, got ", weight);
  }
  const auto positives = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
  if (positives < positives_needed)
    fail(kName, "expected at least ", positives_needed, " positive weights in each row, got ", positives);
}

void draw_independently(std::vector<double>& weights, RowRandom random, std::span<int64_t> picks) {
  // With a largest weight of one, no sum overflows.
  const double largest = std::ranges::max(weights);
  for (double& weight : weights) weight /= largest;
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  for (size_t i = 0; i < picks.size(); ++i) {
    // A point in (0, total] is never first reached at a weight of zero.
    picks[i] = std::ranges::lower_bound(weights, (1 - random.unit(i)) * weights.back()) - weights.begin();
  }
}

// Each category arrives after an exponential time at the rate of its weight, and the first to arrive are
// drawn. The logarithms of the times stay apart whatever the range of the weights.
void draw_distinct(const std::vector<double>& weights, RowRandom random, std::span<int64_t> picks) {
  std::vector<std::pair<double, int64_t>> arrivals;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0)
      arrivals.emplace_back(std::log(-std::log1p(-random.unit(i))) - std::log(weights[i]), i);
  }
  std::partial_sort(arrivals.begin(), arrivals.begin() + std::ssize(picks), arrivals.end());
  for (size_t i = 0; i < picks.size(); ++i) picks[i] = arrivals[i].second;
}

// Attributes: whether with replacement. Inputs: the weights, and the number of samples.
struct Multinomial final : Primitive {
  constexpr Multinomial() : Primitive(kName, {.rule = Rule::None, .random = true}) {}

  void infer(const Call& call, Outputs outputs) const override {
    const Tensor& weights = call.inputs[0];
    const int64_t samples = core::ints_of(call.inputs[1])[0];
    if (!weights.is_floating_point()) core::fail_dtype(kName, weights.dtype());
    if (weights.dim() != 1 && weights.dim() != 2)
      fail(kName, "expected 1-d or 2-d weights, got shape ", weights.sizes());
    if (samples < 1) fail(kName, "expected at least one sample, got ", samples);
    core::Shape sizes(weights.sizes());
    sizes.back() = samples;
    outputs[0] = core::placeholder(sizes, kInt64, kName);
  }

  void compute(const Call& call, Outputs outputs) const override {
    const Tensor table = row_major(to(call.inputs[0], kFloat64));
    const int64_t categories = table.size(-1);
    const int64_t samples = outputs[0].size(-1);
    const bool independent = call.attributes[0] != 0 || samples == 1;
    const int64_t numbers_per_row = independent ? samples : categories;
    const RandomState draw = core::next_draw();
    core::allocate(outputs[0]);

    const int64_t grain = core::grain_for(categories + numbers_per_row * kCostOfSample);
    core::parallel_for(outputs[0].numel() / samples, grain, [&](int64_t begin, int64_t end) {
      std::vector<double> weights(categories);
      for (int64_t row = begin; row < end; ++row) {
        std::copy_n(core::data<double>(table) + row * categories, categories, weights.begin());
        check_weights(weights, independent ? 1 : samples);
        const RowRandom random{draw, static_cast<uint64_t>(row * numbers_per_row)};
        const std::span picks(core::data<int64_t>(outputs[0]) + row * samples, samples);
        if (independent) {
          draw_independently(weights, random, picks);
        } else {
          draw_distinct(weights, random, picks);
        }
      }
    });
  }
};

}  // namespace
}  // namespace ops

Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement) {
  return ops::apply<ops::Multinomial>(int64_t{replacement}, self, core::ints(num_samples));
}

Tensor Tensor::multinomial(int64_t num_samples, bool replacement) const {
  return eagre::multinomial(*this, num_samples, replacement);
}

}  // namespace eagre
