// Segments: the ops that one plan is compiled for. Mostly that is a whole cell, but a hook or a requested
// gradient divides one, and a cell that has no plan runs as single ops.
#pragma once

#include "engine/backward/schedule.hpp"
#include "engine/plan/plan.hpp"

namespace eagre::engine {

/// Whether a plan is for a whole segment, or for one record of a segment that has none.
enum class Route : uint8_t { Segment, OneRecord };

/// How a plan is connected to the sums of a pass.
///
/// It takes the running sums of `seeds`, then the saved values of each record, then the numbers of formulas.
/// It returns a value for each of `externals`, then two factors for each of `stacked`. Terms are added in the
/// order of the program, within the plan or after it, so every bit is the same wherever cells are cut.
struct Wiring {
  struct External {
    uint32_t target;
    bool is_late;  ///< The plan gives a term, rather than the new sum.
  };

  core::SmallVector<uint32_t, 8> seeds;
  core::SmallVector<External, 8> externals;
  core::SmallVector<const Link*, 4> stacked;
};

/// Some ops of a pass, described so that two with equal keys can share a plan.
class Segment {
 public:
  struct Op {
    Record* record;
    const Visit* visit;

    uint32_t first_target() const { return Schedule::first_target_of(*visit, *record); }
  };

  /// `has_sum` says, for each target, whether it has had a term so far.
  Segment(const Schedule& schedule, ArrayRef<uint8_t> has_sum, Execution execution)
      : schedule_(schedule), has_sum_(has_sum), execution_(execution), mentions_(has_sum.size(), kNone) {}

  /// Becomes these ops of `visit`, which all run.
  void describe(const Visit& visit, OpSet ops, Route route);
  /// Becomes the whole pass.
  void describe_all();

  /// From the newest.
  std::span<const Op> ops() const { return {ops_.data(), ops_.size()}; }
  Link link_of(const Op& op, size_t edge) const {
    return schedule_.link_of(*op.visit, op.record->graph().wires[edge]);
  }

  /// The function graph of the records. It returns the seeded values, and `wanted` marks its parameters.
  ir::FuncGraph& forward_graph(ir::Manager& manager, std::vector<uint8_t>& wanted) const;
  /// The gradient graph, with saved values in the place of the forward computation.
  ir::FuncGraph& gradient_graph(ir::Manager& manager) const;
  Plan compile() const;

  /// A saved value that the plan computes from what it is given in its place.
  struct Computed {
    size_t position;  ///< Among the saved values.
    const Formula* formula;
  };

  core::SmallVector<uint64_t, 64> key;
  Wiring wiring;
  std::vector<Computed> formulas;
  bool has_attachments = false;

 private:
  void clear(Route route, bool is_whole_cell);
  void add_ops(const Visit& visit, OpSet ops);
  void describe_ports(const Visit& visit);
  void describe_each_op();
  void describe_sums();
  void describe_formulas();
  uint64_t wire(const Link& link);

  const Schedule& schedule_;
  const ArrayRef<uint8_t> has_sum_;
  const Execution execution_;
  core::SmallVector<Op, kMostCellOps> ops_;
  core::SmallVector<uint32_t, 128> mentions_;  // For each target, its number within the description.
};

}  // namespace eagre::engine
