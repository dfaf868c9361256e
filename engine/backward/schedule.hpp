// The cells that one backward pass runs, newest first, and where each of their gradients goes.
// The records themselves are only read, so passes on several threads may share them.
#pragma once

#include <bit>
#include <span>

#include "engine/record/record.hpp"

namespace eagre::engine {

inline constexpr uint32_t kNone = UINT32_MAX;

/// Orders the points of a pass: just before the op at `position` of a visit runs.
constexpr uint64_t moment(size_t visit, uint32_t position) {
  return (visit + 1) * kMostCellOps - position - 1;
}

/// A gradient that the pass sums: that of one result of a record, or of a leaf.
struct Target {
  Origin* origin = nullptr;  ///< Null for a result that the pass does not reach.
  uint32_t output = 0;
  uint32_t visit = kNone;     ///< The visit of its cell. None for a leaf.
  uint64_t ready_at = 0;      ///< For a leaf, the `moment` after its last term.
  uint32_t contractions = 0;  ///< How many of its terms could be stacked.
  uint32_t stack = kNone;     ///< If they are, the number of their stack.
  bool is_requested = false;
};

/// A port of a cell, within one pass.
struct Link {
  uint32_t target = kNone;          ///< None if this gradient is not needed.
  uint32_t terms = 0;               ///< How many ops of the cell give it one.
  const Record* last_op = nullptr;  ///< Of those.
  uint32_t first_position = 0;
  bool is_contraction = false, is_accumulated = false;  ///< As in `Signature::Edge`.
  bool is_stacked = false;
  bool is_transposed = false;  ///< The stacked term passes by a transposition on its way.
  /// The term is added to the sum afterwards, so that the cell need not wait for the earlier terms.
  bool is_late = false;
};

/// One call of a cell.
struct Visit {
  const CellGraph* graph = nullptr;  ///< Up to the newest op that the pass reaches.
  uint32_t first_record = 0, first_target = 0, first_link = 0;
  OpSet runs = 0;
  OpSet awaited = 0;  ///< The pass itself needs the complete gradient of a result of these.
  core::Nanoseconds cost = 0, dearest_op = 0;
};

struct ScheduleOptions {
  bool stacks_contractions = false;
  /// Prepares for cells to run side by side, which changes no bit.
  bool shares_work = false;
  /// Records up to this `ir::record_mark` are left out.
  uint64_t horizon = 0;
};

class Schedule {
 public:
  /// With no `requested` edges, every gradient is needed. The edges keep the records alive.
  Schedule(ArrayRef<Edge> roots, ArrayRef<Edge> requested, const ScheduleOptions& options = {});

  /// By position. Null for an op that the pass does not reach.
  std::span<Record* const> records_of(const Visit& visit) const {
    return {records_.data() + visit.first_record, visit.graph->position + 1};
  }
  std::span<const Link> links_of(const Visit& visit) const {
    return {links.data() + visit.first_link, visit.graph->ports};
  }
  static uint32_t first_target_of(const Visit& visit, const Record& record) {
    return visit.first_target + record.graph().first_value;
  }
  /// Where the gradient along a wire goes, be it a port or not.
  Link link_of(const Visit& visit, Wire wire) const;

  core::SmallVector<Visit, 16> visits;
  core::SmallVector<Target, 128> targets;
  /// First one for each root.
  core::SmallVector<Link, 64> links;
  /// The targets of the requested edges. None for one that the roots do not depend on.
  core::SmallVector<uint32_t, 4> requested_targets;
  /// The targets of the leaves, in the order in which they are complete.
  core::SmallVector<uint32_t, 64> leaves;
  uint32_t stacks = 0;

 private:
  class Search;

  std::span<Link> ports_of(const Visit& visit) {
    return {links.data() + visit.first_link, visit.graph->ports};
  }
  bool is_needed(uint32_t target) const;
  void await(const Target& target);
  void drop_unneeded(size_t roots);
  Link stacked_form(Link link) const;
  void stack_contractions();
  void share_work();
  void order_leaves();

  core::SmallVector<Record*, 128> records_;
};

/// Whether a visit does better with all threads to itself than beside others.
inline bool is_large(const Visit& visit) { return visit.dearest_op >= core::kLargeWork; }

/// Whether it repays being moved to another core, with all that its ops have saved.
inline bool suits_task(const Visit& visit) {
  // The headers and the memory of a few values, each a wait for another core's cache.
  constexpr core::Nanoseconds kMovingOneOp = 600;
  const core::Nanoseconds moving = kMovingOneOp * static_cast<float>(std::popcount(visit.runs));
  return visit.cost - moving >= core::kLeastSharedWork && !is_large(visit);
}

}  // namespace eagre::engine
