#include "engine/backward/schedule.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "engine/record/recorder.hpp"
#include "ops/shape/shape.hpp"

namespace eagre::engine {
namespace {

bool is_transposition(const Signature& signature) {
  return signature.primitive == &ops::permute_primitive() && signature.attributes == ir::Attributes{1, 0};
}

Record& record_of(const Target& target) { return static_cast<Record&>(*target.origin); }

}  // namespace

// Cells come off a heap from the newest, so all edges into one arrive together and it needs no mark.
class Schedule::Search {
 public:
  Search(Schedule& schedule, ArrayRef<Edge> roots, uint64_t oldest, uint64_t horizon)
      : schedule_(schedule), oldest_(oldest), horizon_(horizon) {
    schedule.links.resize(roots.size());
    for (uint32_t i = 0; i < roots.size(); ++i) follow(roots[i], i);
    while (!frontier_.empty()) {
      Visit visit = open(frontier_.front().record->graph());
      for (const CellCall call = frontier_.front().call;
           !frontier_.empty() && frontier_.front().call == call;)
        arrive(visit);
      gather(visit);
      schedule.visits.push_back(visit);
    }
  }

  uint32_t target_of(const Edge& edge) {
    if (edge.origin->is_leaf()) return leaf_entry(edge.origin.get());
    const auto& record = static_cast<const Record&>(*edge.origin);
    const auto call_of = [this](const Visit& visit) { return schedule_.records_of(visit).back()->call(); };
    const Visit* visit = std::ranges::lower_bound(schedule_.visits, record.call(), std::greater(), call_of);
    const bool is_reached = visit != schedule_.visits.end() && call_of(*visit) == record.call() &&
                            (visit->runs & op_bit(record.graph().position)) != 0;
    return is_reached ? first_target_of(*visit, record) + edge.output : kNone;
  }

 private:
  struct Arrival {
    bool operator<(const Arrival& other) const {
      return call != other.call ? call < other.call : record->sequence() < other.record->sequence();
    }

    CellCall call;
    Record* record;
    uint32_t output;
    uint32_t link;
  };

  template <class List>
  static uint32_t grow(List& list, size_t count) {
    list.resize(list.size() + count);
    return static_cast<uint32_t>(list.size() - count);
  }

  Visit open(const CellGraph& graph) {
    return {.graph = &graph,
            .first_record = grow(schedule_.records_, graph.position + 1),
            .first_target = grow(schedule_.targets, graph.values()),
            .first_link = grow(schedule_.links, graph.ports)};
  }

  void arrive(const Visit& visit) {
    std::pop_heap(frontier_.begin(), frontier_.end());
    const Arrival& arrival = frontier_.back();
    schedule_.records_[visit.first_record + arrival.record->graph().position] = arrival.record;
    schedule_.links[arrival.link].target = first_target_of(visit, *arrival.record) + arrival.output;
    frontier_.pop_back();
  }

  // Finds the other records of the cell along its wires, and follows its ports.
  void gather(Visit& visit) {
    Record** const records = &schedule_.records_[visit.first_record];
    const auto number = static_cast<uint32_t>(schedule_.visits.size());
    for (uint32_t position = visit.graph->position + 1; position-- > 0;) {
      Record* const record = records[position];
      if (record == nullptr) continue;
      visit.runs |= op_bit(position);
      visit.cost += record->cost();
      visit.dearest_op = std::max(visit.dearest_op, record->cost());
      for (uint32_t output = 0; output < record->signature().gradient_outputs; ++output)
        schedule_.targets[first_target_of(visit, *record) + output] = {record, output, number};
      const std::span<const Edge> edges = record->edges();
      for (size_t i = 0; i < edges.size(); ++i) {
        const Wire wire = record->graph().wires[i];
        if (wire.is_port()) {
          add_term(visit.first_link + wire.index, *record, i);
        } else if (!is_left_out(*edges[i].origin)) {
          records[wire.op] = static_cast<Record*>(edges[i].origin.get());
        }
      }
    }
  }

  void add_term(uint32_t index, Record& record, size_t edge) {
    Link& link = schedule_.links[index];
    link.first_position = record.graph().position;
    if (link.terms++ > 0) return;
    link.last_op = &record;
    link.is_contraction = record.signature().edges[edge].is_contraction;
    link.is_accumulated = record.signature().edges[edge].is_accumulated;
    follow(record.edges()[edge], index);
  }

  bool is_left_out(const Origin& origin) const {
    return origin.sequence() < oldest_ ||
           (origin.sequence() <= horizon_ && !origin.is_leaf() && is_from_this_thread(origin));
  }

  void follow(const Edge& edge, uint32_t link) {
    if (is_left_out(*edge.origin)) return;
    if (edge.origin->is_leaf()) {
      schedule_.links[link].target = add_leaf(edge.origin.get());
      return;
    }
    auto* const record = static_cast<Record*>(edge.origin.get());
    frontier_.push_back({record->call(), record, edge.output, link});
    std::push_heap(frontier_.begin(), frontier_.end());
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
  using LeafTable = core::SmallVector<uint32_t, 128>;

  Schedule& schedule_;
  uint64_t oldest_, horizon_;
  core::SmallVector<Arrival, 32> frontier_;
  LeafTable leaf_table_ = LeafTable(128, kNone);
};

Schedule::Schedule(ArrayRef<Edge> roots, ArrayRef<Edge> requested, const ScheduleOptions& options) {
  // Nothing older than every requested tensor can depend on one.
  uint64_t oldest = requested.empty() ? 0 : UINT64_MAX;
  for (const Edge& edge : requested) oldest = std::min(oldest, edge.origin->sequence());
  Search search(*this, roots, oldest, options.horizon);
  for (const Edge& edge : requested) {
    requested_targets.push_back(search.target_of(edge));
    if (requested_targets.back() == kNone) continue;
    targets[requested_targets.back()].is_requested = true;
    await(targets[requested_targets.back()]);
  }
  if (!requested.empty()) drop_unneeded(roots.size());
  if (options.stacks_contractions) stack_contractions();
  if (options.shares_work && std::ranges::any_of(visits, suits_task)) share_work();
  order_leaves();
}

bool Schedule::is_needed(uint32_t target) const {
  const Target& sum = targets[target];
  return sum.is_requested ||
         (sum.visit != kNone && (visits[sum.visit].runs & op_bit(record_of(sum).graph().position)) != 0);
}

void Schedule::await(const Target& target) {
  if (target.visit != kNone) visits[target.visit].awaited |= op_bit(record_of(target).graph().position);
}

Link Schedule::link_of(const Visit& visit, Wire wire) const {
  if (wire.is_port()) return links[visit.first_link + wire.index];
  const uint32_t target = visit.first_target + wire.index;
  return {.target = is_needed(target) ? target : kNone};
}

void Schedule::drop_unneeded(size_t roots) {
  const auto keep_needed = [this](std::span<Link> ports) {
    for (Link& link : ports) {
      if (link.target != kNone && !is_needed(link.target)) link.target = kNone;
    }
  };
  for (size_t i = visits.size(); i-- > 0;) {
    Visit& visit = visits[i];
    keep_needed(ports_of(visit));
    const auto leads_on = [&](Wire wire) { return link_of(visit, wire).target != kNone; };
    for (const Record* record : records_of(visit)) {
      if (record != nullptr && std::ranges::none_of(record->graph().wires, leads_on))
        visit.runs &= ~op_bit(record->graph().position);
    }
  }
  keep_needed({links.data(), roots});
  const auto is_requested = [this](uint32_t leaf) { return targets[leaf].is_requested; };
  leaves.resize(std::stable_partition(leaves.begin(), leaves.end(), is_requested) - leaves.begin());
}

// `matmul(x, w.t())` makes a new view at each use, so its terms are stacked for `w` itself.
Link Schedule::stacked_form(Link link) const {
  link.is_stacked = true;
  const Target& matrix = targets[link.target];
  if (matrix.visit == kNone || !is_transposition(record_of(matrix).signature()) || matrix.is_requested ||
      matrix.origin->is_observed())
    return link;
  link.target = link_of(visits[matrix.visit], record_of(matrix).graph().wires[0]).target;
  link.is_transposed = true;
  return link;
}

void Schedule::stack_contractions() {
  core::SmallVector<std::pair<Link*, Link>, 32> candidates;
  for (Link& link : links) {
    if (!link.is_contraction || link.target == kNone) continue;
    candidates.push_back({&link, stacked_form(link)});
    ++targets[candidates.back().second.target].contractions;
  }
  for (const auto& [link, stacked] : candidates) {
    Target& target = targets[stacked.target];
    if (target.contractions < 2) continue;
    *link = stacked;
    if (target.stack == kNone) target.stack = stacks++;
    await(target);
  }
}

// Hooks show this order, so it does not depend on where cells are cut.
void Schedule::order_leaves() {
  for (size_t i = 0; i < visits.size(); ++i) {
    for (const Link& link : links_of(visits[i])) {
      if (link.target == kNone) continue;
      targets[link.target].ready_at =
          std::max(targets[link.target].ready_at, moment(i, link.first_position) + 1);
    }
  }
  std::ranges::sort(leaves, {}, [&](uint32_t leaf) {
    return std::pair(targets[leaf].ready_at, targets[leaf].origin->sequence());
  });
}

}  // namespace eagre::engine
