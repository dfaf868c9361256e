#include "engine/backward/walk.hpp"

#include <bit>

#include "engine/record/recorder.hpp"

namespace eagre::engine {

void Walk::walk() {
  // Each step of a loop then begins at the same place in the trie.
  close_cell();
  for (size_t i = 0; i < schedule_.visits.size(); ++i) walk_visit(i);
  complete_leaves(UINT64_MAX);
}

void Walk::complete_leaves(uint64_t now) {
  const auto& leaves = schedule_.leaves;
  while (leaves_done_ < leaves.size() && schedule_.targets[leaves[leaves_done_]].ready_at <= now)
    complete(leaves[leaves_done_++]);
}

// A segment begins wherever the pass needs a complete gradient. A hook may add others, so none is looked for
// before the earlier ones have run.
void Walk::walk_visit(size_t index) {
  const Visit& visit = schedule_.visits[index];
  const std::span<Record* const> records = schedule_.records_of(visit);
  const auto newest = [](OpSet ops) { return static_cast<uint32_t>(std::bit_width(ops)) - 1; };
  const auto is_stop = [&](uint32_t position) {
    return (visit.awaited & op_bit(position)) != 0 || records[position]->is_observed();
  };
  for (OpSet rest = visit.runs | visit.awaited; rest != 0;) {
    complete_leaves(moment(index, newest(rest)));
    if (const Record& first = *records[newest(rest)]; is_stop(newest(rest))) {
      for (uint32_t output = 0; output < first.signature().gradient_outputs; ++output)
        complete(Schedule::first_target_of(visit, first) + output);
    }
    OpSet older = rest ^ op_bit(newest(rest));
    while (older != 0 && !is_stop(newest(older))) older ^= op_bit(newest(older));
    if (const OpSet ops = (rest ^ older) & visit.runs; ops != 0) run(visit, ops);
    rest = older;
  }
}

void Walk::foresee_results(const Plan& plan) {
  for (size_t i = 0; i < segment_.wiring.externals.size(); ++i) {
    if (plan.gives(i)) has_sum_[segment_.wiring.externals[i].target] = 1;
  }
}

}  // namespace eagre::engine
