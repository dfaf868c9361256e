// Runs tasks in an order that respects their dependencies, several at once where that pays.
//
// The calling thread follows the critical path. Workers are sent for once enough other work is ready, and
// leave as soon as none is, so that the loops within a task find them free again.
#pragma once

#include <cstdint>

#include "core/function_ref.hpp"
#include "core/small_vector.hpp"

namespace eagre::core {

/// An estimate of the time that some work takes on one thread.
using Nanoseconds = float;

/// Less than this is done sooner than another core has fetched what it needs.
inline constexpr Nanoseconds kLeastSharedWork = 2'500;
/// From here on an op does better to divide itself among all threads than to run beside others.
inline constexpr Nanoseconds kLargeWork = 100'000;

class TaskGraph {
 public:
  using Task = int;

  struct Cost {
    Nanoseconds time = 0;
    bool is_large = false;  ///< Unless a longer path is under way, it has all threads to itself.
  };

  /// `weight` is what the task adds to the length of a path.
  Task add(Nanoseconds weight);
  /// Makes the latest task wait for an earlier one.
  void wait_for(Task earlier);
  int size() const { return static_cast<int>(nodes_.size()); }

  /// Calls `body` for each task, and forgets them all. `cost_of` is asked when a task is ready. Bodies have
  /// the caller's floating-point settings, and may use parallel loops. The tasks that wait for one that
  /// throws do not run, and the earliest task's exception reaches the caller.
  void run(FunctionRef<Cost(Task)> cost_of, FunctionRef<void(Task)> body);

 private:
  class Run;

  static constexpr int kNoEdge = -1;

  struct Node {
    Nanoseconds path;  // Its weight, and then the heaviest path that begins with it.
    int missing = 0;
    int first_edge = kNoEdge;
  };

  struct Edge {
    Task successor;
    int next;
  };

  SmallVector<Node, 64> nodes_;
  SmallVector<Edge, 64> edges_;
};

}  // namespace eagre::core
