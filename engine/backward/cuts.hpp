// Where the visits of a backward pass are cut into segments.
#pragma once

#include <unordered_map>

#include "engine/backward/schedule.hpp"

namespace eagre::engine {

/// Where the segment that starts at visit `first` ends. Equal stretches of a program are cut alike wherever
/// they occur, so that their plans are found again.
size_t segment_end(const Schedule& schedule, size_t first);

/// Cuts a segment that has no plan into the turns of the loop or recursion that made it. In a tree, or under
/// random branches, no long run of ops comes twice, but the turns do.
class Pieces {
 public:
  using Ends = core::SmallVector<size_t, 8>;

  explicit Pieces(const Schedule& schedule) : visits_(schedule.visits) {}

  /// Where each piece of the visits `[first, last)` ends. If nothing repeats, there is one piece.
  Ends ends(size_t first, size_t last);

 private:
  std::span<const Visit> visits_;
  std::unordered_map<uint64_t, size_t> counts_;  // Of each motif in the whole pass, once it is needed.
};

}  // namespace eagre::engine
