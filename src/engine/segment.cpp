#include "engine/segment.hpp"

#include <algorithm>

#include "core/hash.hpp"

namespace eagre::engine {
namespace {

// A shorter cell is not worth a plan of its own, and joins its neighbours.
constexpr size_t kShortestCell = 8;
// A longer segment would gain little, and be missed by every change within it.
constexpr size_t kLongestSegment = 96;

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

// The last place where the hash of three ops in a row is least. In a loop that is always the same line of the
// body, so all segments but the outer two are alike whatever the number of iterations.
size_t landmark(std::span<const Visit> visits) {
  size_t best = 0;
  uint64_t least = UINT64_MAX;
  for (size_t end = visits.size() / 4; end <= visits.size(); ++end) {
    uint64_t hash = 0;
    for (const Visit& visit : visits.subspan(end - 3, 3))
      hash = core::mix(hash, visit.record->signature().fingerprint);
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

// The low two bits tell the kinds of wire apart.
uint64_t Segment::wire(const Link& link, TensorList sums) {
  if (link.target == kNone) return 0;
  if (link.is_stacked) {
    stacked.push_back(link);
    return 1;
  }
  const Target& target = schedule_.targets[link.target];
  if (target.visit - first_ < count_)
    return 2U | uint64_t{target.output} << 2U | (target.visit - first_) << 34U;
  uint32_t& mention = mentions_[link.target];
  const bool has_sum = sums[link.target].defined();
  if (mention == kNone) {
    mention = static_cast<uint32_t>(externals.size());
    externals.push_back(link.target);
    if (has_sum) seeds.push_back(link.target);
  }
  return 3U | static_cast<uint64_t>(has_sum) << 2U | uint64_t{mention} << 3U;
}

void Segment::describe(size_t first, size_t last, TensorList sums, uint64_t tag) {
  for (const uint32_t target : externals) mentions_[target] = kNone;
  first_ = first;
  count_ = last - first;
  key.assign(1, tag);
  seeds.clear();
  externals.clear();
  stacked.clear();
  for (const Visit& visit : visits()) {
    const Signature& signature = visit.record->signature();
    key.push_back(signature.id);
    for (uint32_t target = visit.first_target; target < visit.first_target + signature.gradient_outputs;
         ++target) {
      key.push_back(static_cast<uint64_t>(sums[target].defined()));
      if (sums[target].defined()) seeds.push_back(target);
    }
    for (const Link& link : schedule_.links_of(visit)) key.push_back(wire(link, sums));
  }
}

}  // namespace eagre::engine
