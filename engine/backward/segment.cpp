#include "engine/backward/segment.hpp"

namespace eagre::engine {
namespace {

// In a key, where the number of a signature could stand. None is as high.
constexpr uint64_t kFormulaFollows = UINT64_MAX;

}  // namespace

// The low two bits tell the kinds of wire apart.
uint64_t Segment::wire(const Link& link, TensorList sums) {
  if (link.target == kNone) return 0;
  if (link.is_stacked) {
    stacked.push_back(link);
    return 1;
  }
  const Target& target = schedule_.targets[link.target];
  if (target.visit - first_ < count_)
    return 2U | uint64_t{target.output} << 2U | (target.visit - first_) << 34U;
  uint32_t& mention = mentions_[link.target];
  const bool has_sum = sums[link.target].defined();
  if (mention == kNone) {
    mention = static_cast<uint32_t>(externals.size());
    externals.push_back(link.target);
    if (has_sum) seeds.push_back(link.target);
  }
  return 3U | static_cast<uint64_t>(has_sum) << 2U | uint64_t{mention} << 3U;
}

void Segment::describe(size_t first, size_t last, TensorList sums, Route route, Execution execution) {
  for (const uint32_t target : externals) mentions_[target] = kNone;
  first_ = first;
  count_ = last - first;
  key.assign(1, static_cast<uint64_t>(route) << 8U | static_cast<uint64_t>(execution));
  seeds.clear();
  externals.clear();
  stacked.clear();
  formulas.clear();
  size_t saved = 0;
  for (const Visit& visit : visits()) {
    const Signature& signature = visit.record->signature();
    key.push_back(signature.id);
    for (uint32_t target = visit.first_target; target < visit.first_target + signature.gradient_outputs;
         ++target) {
      key.push_back(static_cast<uint64_t>(sums[target].defined()));
      if (sums[target].defined()) seeds.push_back(target);
    }
    for (const Link& link : schedule_.links_of(visit)) key.push_back(wire(link, sums));
    if (execution == Execution::Kernels) {
      for (const SavedFormula& kept : visit.record->formulas())
        formulas.push_back({saved + kept.index, &kept.formula});
    }
    saved += signature.saved.size();
  }
  for (const auto& [position, formula] : formulas) {
    key.insert(key.end(), {kFormulaFollows, position});
    formula->describe(key);
  }
}

}  // namespace eagre::engine
