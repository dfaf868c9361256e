#include "engine/plan/strands.hpp"

#include <algorithm>

#include "engine/record/cost.hpp"

namespace eagre::engine {
namespace {

using core::Nanoseconds;

// A shorter branch stays with the thread that has made its inputs, and has them in its cache.
constexpr Nanoseconds kShortestBranch = 3 * core::kLeastSharedWork;
// Tasks have to promise this much, to repay their hand-overs.
constexpr float kLeastGain = 1.25F;

Nanoseconds cost_of_node(const ir::Node& node) {
  if (node.kind == ir::NodeKind::Call) {
    Nanoseconds total = 0;
    for (const ir::Node* inner : node.input(0)->callee->nodes()) total += cost_of_node(*inner);
    return total;
  }
  if (!node.call) return 0;
  core::SmallVector<const Tensor*, 8> inputs;
  for (const Tensor& input : node.call->inputs) inputs.push_back(&input);
  return cost_of({*node.primitive, node.attributes, {inputs.data(), inputs.size()}}, node.call->outputs[0]);
}

struct StepFacts {
  core::SmallVector<int, 4> producers;
  Nanoseconds cost = 0;
  Nanoseconds path = 0;  // The longest that begins with it.
  int branches = 0;      // How many of its readers begin a long one.
  int strand = 0;
};

std::vector<StepFacts> facts_of(const Plan& plan, ArrayRef<const ir::Node*> sources) {
  std::vector<StepFacts> steps(plan.steps.size());
  std::vector<int> producer(plan.slots, -1);
  for (int i = 0; i < std::ssize(steps); ++i) {
    steps[i].cost = cost_of_node(*sources[i]);
    for (const Operand operand : plan.steps[i].operands) {
      if (operand >= 0 && producer[operand] >= 0 &&
          std::ranges::count(steps[i].producers, producer[operand]) == 0)
        steps[i].producers.push_back(producer[operand]);
    }
    std::fill_n(producer.begin() + plan.steps[i].first_result, plan.steps[i].results, i);
  }
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    step->path += step->cost;
    for (const int earlier : step->producers) {
      steps[earlier].path = std::max(steps[earlier].path, step->path);
      steps[earlier].branches += step->path >= kShortestBranch ? 1 : 0;
    }
  }
  return steps;
}

// Compares the times on two threads, which a large op keeps busy by itself.
bool repay_tasks(const std::vector<Strand>& strands, const std::vector<StepFacts>& steps) {
  Nanoseconds small = 0, large = 0, longest = 0;
  for (const StepFacts& step : steps) (step.cost < core::kLargeWork ? small : large) += step.cost;
  std::vector<Nanoseconds> ends;
  for (const Strand& strand : strands) {
    Nanoseconds start = 0;
    for (const int earlier : strand.awaited) start = std::max(start, ends[earlier]);
    longest = std::max(longest, ends.emplace_back(start + strand.cost));
  }
  return small + large / 2 >= kLeastGain * (std::max(longest, (small + large) / 2) + kShortestBranch);
}

}  // namespace

// A step joins the newest strand that it reads, unless that would make the strand wait for another, or the
// step begins one of several long branches.
void divide_into_strands(Plan& plan, std::vector<const ir::Node*>& sources) {
  if (!plan.is_portable) return;
  std::vector<StepFacts> steps = facts_of(plan, sources);
  std::vector<Strand> strands;
  std::vector<std::vector<uint32_t>> members;
  for (uint32_t i = 0; i < steps.size(); ++i) {
    StepFacts& step = steps[i];
    std::vector<int> awaited;
    bool forks = false;
    for (const int earlier : step.producers) {
      awaited.push_back(steps[earlier].strand);
      forks = forks || (steps[earlier].branches > 1 && step.path >= kShortestBranch);
    }
    step.strand = awaited.empty() ? -1 : std::ranges::max(awaited);
    const auto is_covered = [&](int other) {
      return other == step.strand || std::ranges::count(strands[step.strand].awaited, other) > 0;
    };
    if (awaited.empty() || forks || !std::ranges::all_of(awaited, is_covered)) {
      step.strand = static_cast<int>(strands.size());
      strands.push_back({.awaited = std::move(awaited)});
      members.emplace_back();
    }
    members[step.strand].push_back(i);
    strands[step.strand].cost += step.cost;
  }
  if (!repay_tasks(strands, steps)) return;

  std::vector<Step> unsorted = std::exchange(plan.steps, {});
  const std::vector<const ir::Node*> nodes = std::exchange(sources, {});
  for (size_t strand = 0; strand < strands.size(); ++strand) {
    strands[strand].begin = static_cast<uint32_t>(plan.steps.size());
    for (const uint32_t step : members[strand]) {
      plan.steps.push_back(std::move(unsorted[step]));
      sources.push_back(nodes[step]);
    }
    strands[strand].end = static_cast<uint32_t>(plan.steps.size());
  }
  plan.strands = std::move(strands);
}

}  // namespace eagre::engine
