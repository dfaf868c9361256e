#include "engine/backward/cuts.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace eagre::engine {
namespace {

// A shorter cell is not worth a plan of its own, and joins its neighbours.
constexpr size_t kShortestCell = 8;
// A longer segment would gain little, and be missed by every change within it.
constexpr size_t kLongestSegment = 96;
// A cut by length leaves at least this much. Anything shorter was cut by the program's own structure.
constexpr size_t kShortestSplit = kLongestSegment / 4;
// A motif is this many ops in a row, which nearly always tell the lines of a body apart.
constexpr size_t kMotifLength = 3;
// A rarer motif is a coincidence, and not the body of a loop or a recursion.
constexpr size_t kFewestRepeats = 8;

// Its rule is user code, or decides only at run time which gradients it gives.
bool stands_alone(const Visit& visit) {
  return !visit.runs || visit.record->signature().primitive->traits().rule == ir::Rule::Late;
}

const Recomputation* checkpoint_of(const Visit& visit) {
  return visit.record->attachments() == nullptr ? nullptr : visit.record->attachments()->recomputation.get();
}

bool opens_long_cell(std::span<const Visit> visits) {
  const auto is_in_cell = [&](const Visit& visit) {
    return visit.record->scope() == visits[0].record->scope();
  };
  return visits.size() >= kShortestCell && std::ranges::all_of(visits.first(kShortestCell), is_in_cell);
}

uint64_t motif_before(std::span<const Visit> visits, size_t end) {
  uint64_t hash = 0;
  for (const Visit& visit : visits.subspan(end - kMotifLength, kMotifLength))
    hash = core::mix(hash, visit.record->signature().fingerprint);
  return hash;
}

// The last place where the hash of a motif is least. In a loop that is always the same line of the
// body, so all segments but the outer two are alike whatever the number of iterations.
size_t landmark(std::span<const Visit> visits) {
  size_t best = 0;
  uint64_t least = UINT64_MAX;
  for (size_t end = kShortestSplit; end <= visits.size(); ++end) {
    const uint64_t hash = motif_before(visits, end);
    if (hash <= least) std::tie(least, best) = std::pair(hash, end);
  }
  return best;
}

}  // namespace

size_t segment_end(const Schedule& schedule, size_t first) {
  const std::span<const Visit> rest = std::span(schedule.visits).subspan(first);
  if (stands_alone(rest[0])) return first + 1;
  const Recomputation* checkpoint = checkpoint_of(rest[0]);
  for (size_t length = 1; length < rest.size(); ++length) {
    const Visit& next = rest[length];
    if (stands_alone(next) || next.is_awaited || next.record->is_observed()) return first + length;
    if (const Recomputation* other = checkpoint_of(next)) {
      if (std::exchange(checkpoint, other) != other && length > 1) return first + length;
    }
    const bool crosses_cells = next.record->scope() != rest[length - 1].record->scope();
    if (crosses_cells && (length >= kShortestCell || opens_long_cell(rest.subspan(length))))
      return first + length;
    if (length == kLongestSegment) return first + landmark(rest.first(length));
  }
  return schedule.visits.size();
}

Pieces::Ends Pieces::ends(size_t first, size_t last) {
  if (last - first < kShortestSplit) return {last};
  if (counts_.empty()) {
    for (size_t end = kMotifLength; end <= visits_.size(); ++end) ++counts_[motif_before(visits_, end)];
  }
  // A line of a body that always runs is about as common as any, and the least hash picks the same one each
  // time.
  std::vector<std::pair<uint64_t, size_t>> motifs;
  size_t commonest = 0;
  for (size_t end = first + kMotifLength; end < last; ++end) {
    const uint64_t motif = motif_before(visits_, end);
    commonest = std::max(commonest, motifs.emplace_back(motif, counts_[motif]).second);
  }
  if (commonest < kFewestRepeats) return {last};
  uint64_t chosen = UINT64_MAX;
  for (const auto& [motif, count] : motifs) {
    if (4 * count > 3 * commonest) chosen = std::min(chosen, motif);
  }
  Ends ends;
  for (size_t i = 0; i < motifs.size(); ++i) {
    const size_t end = first + kMotifLength + i;
    if (motifs[i].first == chosen && end >= (ends.empty() ? first : ends.back()) + kMotifLength)
      ends.push_back(end);
  }
  ends.push_back(last);
  return ends;
}

}  // namespace eagre::engine
