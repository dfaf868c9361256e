#include "engine/backward/schedule.hpp"

#include <algorithm>
#include <queue>

#include "core/hash.hpp"
#include "engine/record/recorder.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::engine {
namespace {

std::pair<uint64_t, const Origin*> age_of(const Origin* origin) { return {origin->sequence(), origin}; }

bool is_transposition(const Signature& signature) {
  return signature.primitive == &ops::permute_primitive() && signature.attributes == ir::Attributes{1, 0};
}

}  // namespace

// Records come off a heap by sequence number, so all edges into one arrive together and it needs no mark.
class Schedule::Search {
 public:
  Search(Schedule& schedule, ArrayRef<Edge> roots, uint64_t oldest, uint64_t horizon)
      : schedule_(schedule), oldest_(oldest), horizon_(horizon) {
    for (const Edge& root : roots) follow(root);
    while (!frontier_.empty()) {
      const Arrival arrival = frontier_.top();
      frontier_.pop();
      if (schedule_.visits.empty() || schedule_.visits.back().record != arrival.record)
        visit(*arrival.record);
      schedule_.links[arrival.link].target = schedule_.visits.back().first_target + arrival.output;
    }
  }

  uint32_t target_of(const Edge& edge) {
    if (edge.origin->is_leaf()) return leaf_entry(edge.origin.get());
    const auto visit = std::ranges::lower_bound(schedule_.visits, age_of(edge.origin.get()), std::greater(),
                                                [](const Visit& other) { return age_of(other.record); });
    const bool is_reached = visit != schedule_.visits.end() && visit->record == edge.origin.get();
    return is_reached ? visit->first_target + edge.output : kNone;
  }

 private:
  struct Arrival {
    bool operator<(const Arrival& other) const {
      return sequence != other.sequence ? sequence < other.sequence : std::less()(record, other.record);
    }

    uint64_t sequence;
    Record* record;
    uint32_t output;
    uint32_t link;
  };

  void visit(Record& record) {
    const auto position = static_cast<uint32_t>(schedule_.visits.size());
    schedule_.visits.push_back({.record = &record,
                                .first_target = static_cast<uint32_t>(schedule_.targets.size()),
                                .first_link = static_cast<uint32_t>(schedule_.links.size())});
    for (uint32_t output = 0; output < record.signature().gradient_outputs; ++output)
      schedule_.targets.push_back({.origin = &record, .output = output, .visit = position});
    for (const Edge& edge : record.edges()) follow(edge);
  }

  void follow(const Edge& edge) {
    const auto link = static_cast<uint32_t>(schedule_.links.size());
    Origin* origin = edge.origin.get();
    schedule_.links.emplace_back();
    if (origin->sequence() < oldest_) return;
    if (origin->is_leaf()) {
      schedule_.links[link].target = add_leaf(origin);
    } else if (origin->sequence() > horizon_ || !is_from_this_thread(*origin)) {
      frontier_.push({origin->sequence(), static_cast<Record*>(origin), edge.output, link});
    }
  }

  uint32_t& leaf_entry(const Origin* leaf) {
    for (size_t probe = core::mix(0, reinterpret_cast<uintptr_t>(leaf));; ++probe) {
      uint32_t& entry = leaf_table_[probe & (leaf_table_.size() - 1)];
      if (entry == kNone || schedule_.targets[entry].origin == leaf) return entry;
    }
  }

  uint32_t add_leaf(Origin* leaf) {
    uint32_t& entry = leaf_entry(leaf);
    if (entry != kNone) return entry;
    const uint32_t target = entry = static_cast<uint32_t>(schedule_.targets.size());
    schedule_.targets.push_back({.origin = leaf});
    schedule_.leaves.push_back(target);
    if (2 * schedule_.leaves.size() > leaf_table_.size()) {
      leaf_table_ = LeafTable(4 * leaf_table_.size(), kNone);
      for (const uint32_t known : schedule_.leaves) leaf_entry(schedule_.targets[known].origin) = known;
    }
    return target;
  }

  // Open addressing, over a power of two of entries.
  using LeafTable = core::SmallVector<uint32_t, 64>;

  Schedule& schedule_;
  uint64_t oldest_, horizon_;
  std::priority_queue<Arrival> frontier_;
  LeafTable leaf_table_ = LeafTable(64, kNone);
};

Schedule::Schedule(ArrayRef<Edge> roots, ArrayRef<Edge> requested, bool stacks_contractions,
                   uint64_t horizon) {
  // Nothing older than every requested tensor can depend on one.
  uint64_t oldest = requested.empty() ? 0 : UINT64_MAX;
  for (const Edge& edge : requested) oldest = std::min(oldest, edge.origin->sequence());
  Search search(*this, roots, oldest, horizon);
  for (const Edge& edge : requested) {
    const uint32_t target = requested_targets.emplace_back(search.target_of(edge));
    if (target == kNone) continue;
    targets[target].is_requested = true;
    if (targets[target].visit != kNone) visits[targets[target].visit].is_awaited = true;
  }
  if (!requested.empty()) drop_unneeded(roots.size());
  if (stacks_contractions) stack_contractions();
  order_leaves();
}

void Schedule::drop_unneeded(size_t roots) {
  const auto keep_needed = [&](size_t first, size_t count) {
    bool is_any_needed = false;
    for (Link& link : std::span(links).subspan(first, count)) {
      if (link.target == kNone) continue;
      const Target& target = targets[link.target];
      const bool is_needed = target.is_requested || (target.visit != kNone && visits[target.visit].runs);
      if (!is_needed) link.target = kNone;
      is_any_needed |= is_needed;
    }
    return is_any_needed;
  };
  for (auto visit = visits.rbegin(); visit != visits.rend(); ++visit)
    visit->runs = keep_needed(visit->first_link, links_of(*visit).size());
  keep_needed(0, roots);

  std::erase_if(visits, [](const Visit& visit) { return !visit.runs && !visit.is_awaited; });
  for (uint32_t position = 0; position < visits.size(); ++position) {
    for (uint32_t output = 0; output < visits[position].record->signature().gradient_outputs; ++output)
      targets[visits[position].first_target + output].visit = position;
  }
  std::erase_if(leaves, [&](uint32_t leaf) { return !targets[leaf].is_requested; });
}

// `matmul(x, w.t())` makes a new view at each use, so its terms are stacked for `w` itself.
Link Schedule::stacked_form(Link link) const {
  link.is_stacked = true;
  if (targets[link.target].visit == kNone) return link;
  const Visit& producer = visits[targets[link.target].visit];
  if (!is_transposition(producer.record->signature()) || targets[link.target].is_requested ||
      producer.record->is_observed())
    return link;
  return {.target = links[producer.first_link].target, .is_stacked = true, .is_transposed = true};
}

void Schedule::stack_contractions() {
  core::SmallVector<std::pair<uint32_t, Link>, 32> candidates;
  for (const Visit& visit : visits) {
    const std::vector<Signature::Edge>& edges = visit.record->signature().edges;
    for (uint32_t i = 0; i < edges.size(); ++i) {
      const uint32_t link = visit.first_link + i;
      if (!edges[i].is_contraction || links[link].target == kNone) continue;
      candidates.push_back({link, stacked_form(links[link])});
      ++targets[candidates.back().second.target].contractions;
    }
  }
  for (const auto& [link, stacked] : candidates) {
    Target& target = targets[stacked.target];
    if (target.contractions < 2) continue;
    links[link] = stacked;
    if (target.stack == kNone) target.stack = stacks++;
    if (target.visit != kNone) visits[target.visit].is_awaited = true;
  }
}

void Schedule::order_leaves() {
  for (uint32_t position = 0; position < visits.size(); ++position) {
    for (const Link& link : links_of(visits[position])) {
      if (link.target != kNone) targets[link.target].ready_after = position + 1;
    }
  }
  std::ranges::sort(leaves, {}, [&](uint32_t leaf) { return std::pair(targets[leaf].ready_after, leaf); });
}

}  // namespace eagre::engine
