// Takes out of a schedule the waits that would keep its cells from running side by side.
#include <algorithm>

#include "engine/backward/schedule.hpp"

namespace eagre::engine {
namespace {

using Levels = core::SmallVector<uint32_t, 16>;

void deepen(Levels& levels, uint32_t visit, uint32_t level) {
  if (visit != kNone) levels[visit] = std::max(levels[visit], level);
}

}  // namespace

// The *level* of a visit is the longest chain of visits that leads to it. Those of one level are independent.
void Schedule::share_work() {
  struct Terms {
    uint32_t count = 0;
    uint32_t level = 0;  // The deepest that has given one.
  };
  core::SmallVector<Terms, 128> terms(targets.size());
  Levels levels(visits.size(), 1), tasks_at_level(visits.size() + 1);
  for (size_t i = 0; i < visits.size(); ++i) {
    tasks_at_level[levels[i]] += static_cast<uint32_t>(suits_task(visits[i]));
    for (Link& link : ports_of(visits[i])) {
      if (link.target == kNone) continue;
      // A running sum would put siblings that share a value in single file. A lone term can be added later.
      link.is_late = link.terms == 1 && !link.is_stacked && !link.is_accumulated &&
                     terms[link.target].level >= levels[i];
      deepen(levels, targets[link.target].visit, levels[i] + 1);
    }
    for (const Link& link : ports_of(visits[i])) {
      if (link.target == kNone) continue;
      ++terms[link.target].count;
      terms[link.target].level = std::max(terms[link.target].level, levels[i]);
    }
  }

  const auto is_lone_weight_gradient = [&](const Link& link) {
    return link.target != kNone && link.is_contraction &&
           link.last_op->cost() >= 2 * core::kLeastSharedWork && targets[link.target].visit == kNone &&
           terms[link.target].count == 1;
  };
  // A cell that has no sibling leaves the gradients of its weights to other threads, each as a stack of one.
  for (size_t i = 0; i < visits.size(); ++i) {
    if (!suits_task(visits[i]) || tasks_at_level[levels[i]] > 1) continue;
    for (Link& link : ports_of(visits[i])) {
      if (!is_lone_weight_gradient(link)) continue;
      link.is_stacked = true;
      targets[link.target].stack = stacks++;
    }
  }
}

}  // namespace eagre::engine
