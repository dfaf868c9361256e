// Threads, seeds, caches and counters: the state that the whole library shares.
#pragma once

#include <cstdint>

namespace eagre {

/// Sets how many threads an op or a backward pass may use, the calling thread included.
/// The default is `EAGRE_NUM_THREADS`, or else the cores that affinity and container quotas allow.
void set_num_threads(int count);
int get_num_threads();

/// The position of the random stream. Values depend on it alone, never on the thread count.
struct RandomState {
  uint64_t seed = 0;
  uint64_t counter = 0;
  bool operator==(const RandomState&) const = default;
};

/// These act on the stream that the calling code draws from: that of the innermost `RandomStreamGuard`, or
/// else the shared one, which starts from another seed in each process. `manual_seed` restarts the stream,
/// and `initial_seed` tells the seed that would repeat it.
void manual_seed(uint64_t seed);
uint64_t initial_seed();
RandomState get_rng_state();
void set_rng_state(RandomState state);

/// When backward compiles a run of ops into a plan. The choice changes speed, never results.
enum class PlanMode : uint8_t { Auto, Always, Never };

/// Overrides `EAGRE_PLANS`.
void set_plan_mode(PlanMode mode);
PlanMode get_plan_mode();

/// Counters for the whole process.
struct Stats {
  int64_t live_bytes = 0;         ///< Held by tensors, saved ones included.
  int64_t cached_bytes = 0;       ///< Kept for reuse: freed memory, packed weights and generated kernels.
  int64_t plan_cache_bytes = 0;   ///< Held by compiled plans.
  int64_t plans_compiled = 0;     ///< Segment plans compiled so far.
  int64_t planned_records = 0;    ///< Recorded ops that were differentiated through a segment plan.
  int64_t unplanned_records = 0;  ///< Recorded ops that were differentiated one at a time.
};

Stats stats();

/// Drops every cached plan, kernel and packed weight, and returns cached memory to the system.
void empty_cache();

}  // namespace eagre
