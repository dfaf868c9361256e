// Parallel loops, on Eagre's one TBB arena.
//
// Each function returns when all its work is done. Bodies run with recording off and the caller's
// floating-point settings, and the exception of the lowest-numbered failing task reaches the caller. Splits
// depend on sizes and the thread count, never on timing.
#pragma once

#include <cstdint>

#include "core/function_ref.hpp"

namespace eagre::core {

/// The least work worth handing to another thread, counted in elements of a simple pass over memory.
/// It takes a few microseconds, against about one for the hand-over.
inline constexpr int64_t kTaskElements = 16384;

/// The grain for a loop in which one iteration costs about `elements`.
constexpr int64_t grain_for(int64_t elements) {
  return elements >= kTaskElements ? 1 : kTaskElements / (elements > 0 ? elements : 1);
}

/// Calls `task(i)` once for each `i` below `count`. Parallel loops nested inside run inline.
void parallel_tasks(int count, FunctionRef<void(int)> task);

void split_among_threads(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> body);

/// Calls `body(begin, end)` on at most one range of `[0, count)` per thread, each of at least `grain`
/// iterations. The ranges vary with the thread count: a sum that must not, loops over blocks of a fixed size.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  if (count >= 2 * grain) {
    split_among_threads(count, grain, body);
  } else if (count > 0) {
    body(int64_t{0}, count);
  }
}

}  // namespace eagre::core
