// Estimates what backward would gain on more cores, by placing the tasks of one pass on simulated ones.
//
// Costs are those that the recorder has noted. No op divides its own work, and memory costs nothing.
#include <algorithm>
#include <cstdio>

#include "engine/backward/schedule.hpp"
#include "engine/record/recorder.hpp"
#include "workload.hpp"

namespace {

using eagre::core::Nanoseconds;
using eagre::engine::kNone;

// A task that follows one on another core starts this much later.
constexpr Nanoseconds kHandOver = 1'000;

// Gives each task, in the order of the pass, to the core that can start it first.
class Machine {
 public:
  struct Finish {
    Nanoseconds time = 0;
    size_t core = 0;
  };

  explicit Machine(size_t cores) : busy_until_(cores) {}

  Finish run(Nanoseconds cost, const std::vector<Finish>& awaited) {
    Finish best{std::numeric_limits<Nanoseconds>::infinity()};
    for (size_t core = 0; core < busy_until_.size(); ++core) {
      Nanoseconds start = busy_until_[core];
      for (const Finish& earlier : awaited)
        start = std::max(start, earlier.time + (earlier.core == core ? 0 : kHandOver));
      if (start + cost < best.time) best = {start + cost, core};
    }
    busy_until_[best.core] = best.time;
    return best;
  }

  Nanoseconds end() const { return std::ranges::max(busy_until_); }

 private:
  std::vector<Nanoseconds> busy_until_;
};

Nanoseconds time_on(size_t cores, const eagre::engine::Schedule& schedule) {
  Machine machine(cores);
  std::vector<std::vector<Machine::Finish>> terms(schedule.targets.size());
  for (const eagre::engine::Visit& visit : schedule.visits) {
    std::vector<Machine::Finish> awaited;
    const auto await = [&](size_t target) {
      awaited.insert(awaited.end(), terms[target].begin(), terms[target].end());
    };
    for (uint32_t value = 0; value < visit.graph->values(); ++value) await(visit.first_target + value);
    Nanoseconds cost = visit.cost;
    for (const eagre::engine::Link& link : schedule.links_of(visit)) {
      if (link.is_stacked) cost -= link.last_op->cost() / 2;
      if (link.target != kNone && !link.is_stacked && !link.is_late) await(link.target);
    }
    const Machine::Finish finish = machine.run(cost, awaited);
    for (const eagre::engine::Link& link : schedule.links_of(visit)) {
      if (link.target == kNone) continue;
      std::vector<Machine::Finish>& given = terms[link.target];
      given.push_back(finish);
      if (link.is_stacked) given = {machine.run(link.last_op->cost() / 2, given)};
    }
  }
  return machine.end();
}

}  // namespace

// What the workloads find in place of the function of the same name in `workload.hpp`.
namespace bench::simulated {

template <class Optimizer, class Loss>
Step train(const Optimizer& /*optimizer*/, const Loss& compute_loss) {
  return [compute_loss] {
    const Tensor loss = compute_loss();
    const eagre::engine::Schedule schedule(eagre::engine::edge_of(loss), {},
                                           {.stacks_contractions = true, .shares_work = true});
    for (const size_t cores : {2, 8, 32})
      std::printf(" %8.1f", time_on(1, schedule) / time_on(cores, schedule));
    return loss.item<double>();
  };
}

}  // namespace bench::simulated

#define BENCH_TRAIN simulated::train
#include "engine_workloads.hpp"

int main() {
  std::printf("%-12s %8s %8s %8s\n", "estimate", "2 cores", "8 cores", "32 cores");
  for (const auto& [name, make] : bench::workloads()) {
    std::printf("%-12s", name.c_str());
    make()();
    std::puts("");
  }
}
