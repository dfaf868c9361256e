// Segments: the runs of consecutive visits that plans are compiled for.
#pragma once

#include "engine/backward/schedule.hpp"
#include "engine/plan/plan.hpp"

namespace eagre::engine {

/// Whether a plan is for a whole segment, or for one record of a segment that has none.
enum class Route : uint8_t { Segment, OneRecord };

/// A run of visits, described so that two with equal keys can share a plan.
///
/// The plan takes the running sums of `seeds`, then the saved values of each record, then the numbers of
/// `formulas`. It returns the new sums of `externals`, then two factors for each of `stacked`. Passing sums
/// through keeps the order of additions, and so every bit of the result, the same wherever segments are cut.
class Segment {
 public:
  explicit Segment(const Schedule& schedule)
      : schedule_(schedule), mentions_(schedule.targets.size(), kNone) {}

  /// Describes visits `[first, last)`. `sums` has the running sum of each target.
  void describe(size_t first, size_t last, TensorList sums, Route route, Execution execution);

  std::span<const Visit> visits() const { return std::span(schedule_.visits).subspan(first_, count_); }
  /// The function graph of the records. It returns the seeded values, and `wanted` marks its parameters.
  ir::FuncGraph& forward_graph(ir::Manager& manager, std::vector<uint8_t>& wanted) const;
  /// The gradient graph, with saved values in the place of the forward computation.
  ir::FuncGraph& gradient_graph(ir::Manager& manager) const;
  Plan compile(Execution execution) const;

  /// A saved value that the plan computes from what it is given in its place.
  struct Computed {
    size_t position;  ///< Among the saved values.
    const Formula* formula;
  };

  std::vector<uint64_t> key;
  std::vector<uint32_t> seeds, externals;
  std::vector<Link> stacked;
  std::vector<Computed> formulas;

 private:
  uint64_t wire(const Link& link, TensorList sums);

  const Schedule& schedule_;
  size_t first_ = 0, count_ = 0;
  std::vector<uint32_t> mentions_;  // For each target, its place among `externals`.
};

}  // namespace eagre::engine
