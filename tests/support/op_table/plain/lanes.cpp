#include "support/op_table/plain/lanes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace op_table::plain {

double total(const Lane& lane) { return std::accumulate(lane.begin(), lane.end(), 0.0); }
double average(const Lane& lane) { return total(lane) / static_cast<double>(lane.size()); }

double variance(const Lane& lane, double correction) {
  const double mean = average(lane);
  const double squares =
      sum_over(std::ssize(lane), [&](Int i) { return (lane[i] - mean) * (lane[i] - mean); });
  return squares / std::max(0.0, static_cast<double>(lane.size()) - correction);
}

double largest(const Lane& lane) { return *std::max_element(lane.begin(), lane.end()); }
double smallest(const Lane& lane) { return *std::min_element(lane.begin(), lane.end()); }

double log_sum_exp(const Lane& lane) {
  return std::log(sum_over(std::ssize(lane), [&](Int i) { return std::exp(lane[i]); }));
}

double p_norm(const Lane& lane, double p) {
  return std::pow(sum_over(std::ssize(lane), [&](Int i) { return std::pow(std::abs(lane[i]), p); }), 1 / p);
}

Lane ascending(Lane lane) {
  std::sort(lane.begin(), lane.end());
  return lane;
}

Lane ascending_order(const Lane& lane) {
  std::vector<size_t> order(lane.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return lane[a] < lane[b]; });
  return {order.begin(), order.end()};
}

Lane reversed(Lane lane) {
  std::reverse(lane.begin(), lane.end());
  return lane;
}

Lane log_probabilities(Lane logits) {
  const double normalizer = log_sum_exp(logits);
  for (double& logit : logits) logit -= normalizer;
  return logits;
}

Lane probabilities(Lane logits) {
  Lane lane = log_probabilities(std::move(logits));
  for (double& value : lane) value = std::exp(value);
  return lane;
}

Lane standardized(Lane lane) {
  const double mean = average(lane);
  const double deviation = std::sqrt(variance(lane, 0) + 1e-5);
  for (double& value : lane) value = (value - mean) / deviation;
  return lane;
}

}  // namespace op_table::plain
