// Takes out of a schedule the waits that would keep its cells from running side by side.
#include <algorithm>

#include "engine/backward/schedule.hpp"

namespace eagre::engine {

// The *level* of a visit is the longest chain of visits that leads to it. Those of one level are independent.
void Schedule::share_work() {
  struct Terms {
    uint32_t count = 0;
    uint32_t level = 0;  // The deepest that has given one.
  };
  core::SmallVector<Terms, 128> terms(targets.size());
  core::SmallVector<uint32_t, 16> levels(visits.size(), 1), tasks_at_level(visits.size() + 1);
  for (size_t i = 0; i < visits.size(); ++i) {
    tasks_at_level[levels[i]] += suits_task(visits[i]) ? 1 : 0;
    for (Link& link : ports_of(visits[i])) {
      if (link.target == kNone) continue;
      // A running sum would put siblings that share a value in single file. A lone term can be added later.
      link.is_late = link.terms == 1 && !link.is_stacked && !link.is_accumulated &&
                     terms[link.target].level >= levels[i];
      if (const uint32_t producer = targets[link.target].visit; producer != kNone)
        levels[producer] = std::max(levels[producer], levels[i] + 1);
    }
    for (const Link& link : ports_of(visits[i])) {
      if (link.target == kNone) continue;
      ++terms[link.target].count;
      terms[link.target].level = std::max(terms[link.target].level, levels[i]);
    }
  }

  // A cell that has no sibling leaves the gradients of its weights to other threads, each as a stack of one.
  for (size_t i = 0; i < visits.size(); ++i) {
    if (!suits_task(visits[i]) || tasks_at_level[levels[i]] > 1) continue;
    for (Link& link : ports_of(visits[i])) {
      if (link.target == kNone || !link.is_contraction || link.last_op->cost() < 2 * core::kLeastSharedWork)
        continue;
      Target& weight = targets[link.target];
      if (weight.visit != kNone || terms[link.target].count > 1) continue;
      link.is_stacked = true;
      weight.stack = stacks++;
    }
  }
}

}  // namespace eagre::engine
