// The records that one backward pass runs, newest first, and where each of their gradients goes.
// The records themselves are only read, so passes on several threads may share them.
#pragma once

#include <span>

#include "engine/record/record.hpp"

namespace eagre::engine {

inline constexpr uint32_t kNone = UINT32_MAX;

/// A gradient that the pass sums: that of one result of a record, or of a leaf.
struct Target {
  Origin* origin = nullptr;
  uint32_t output = 0;
  uint32_t visit = kNone;     ///< The visit of its record. None for a leaf.
  uint32_t ready_after = 0;   ///< For a leaf, how many visits it waits for.
  uint32_t contractions = 0;  ///< How many of its terms could be stacked.
  uint32_t stack = kNone;     ///< If they are, the number of their stack.
  bool is_requested = false;
};

/// An edge of a record, within one pass.
struct Link {
  uint32_t target = kNone;  ///< None if this gradient is not needed.
  bool is_stacked = false;
  bool is_transposed = false;  ///< The stacked term passes by a transposition on its way.
};

struct Visit {
  Record* record = nullptr;
  uint32_t first_target = 0;
  uint32_t first_link = 0;
  bool runs = true;         ///< Otherwise only the gradients of its results are wanted.
  bool is_awaited = false;  ///< The pass itself needs the complete gradient of one of its results.
};

class Schedule {
 public:
  /// With no `requested` edges, every gradient is needed. Records up to `horizon` are left out. The edges
  /// keep the records alive.
  Schedule(ArrayRef<Edge> roots, ArrayRef<Edge> requested, bool stacks_contractions, uint64_t horizon = 0);

  std::span<const Link> links_of(const Visit& visit) const {
    return {links.data() + visit.first_link, visit.record->signature().edges.size()};
  }

  std::vector<Visit> visits;
  std::vector<Target> targets;
  /// First one for each root.
  std::vector<Link> links;
  /// The targets of the requested edges. None for one that the roots do not depend on.
  std::vector<uint32_t> requested_targets;
  /// The targets of the leaves, in the order in which they are complete.
  std::vector<uint32_t> leaves;
  uint32_t stacks = 0;

 private:
  class Search;

  void drop_unneeded(size_t roots);
  Link stacked_form(Link link) const;
  void stack_contractions();
  void order_leaves();
};

}  // namespace eagre::engine
