#include "engine/backward/segment.hpp"

#include <bit>

namespace eagre::engine {
namespace {

// In a key, where the number of a signature could stand. None is as high.
constexpr uint64_t kListEnds = UINT64_MAX;
// Marks the mention of a value that the segment computes itself.
constexpr uint32_t kInner = uint32_t{1} << 31U;

}  // namespace

void Segment::describe(const Visit& visit, OpSet ops, Route route) {
  const bool is_whole_cell = route == Route::Segment && ops == (visit.runs | visit.awaited);
  clear(route, is_whole_cell);
  add_ops(visit, ops);
  is_whole_cell ? describe_ports(visit) : describe_each_op();
  describe_sums();
  if (has_attachments && execution_ == Execution::Kernels) describe_formulas();
}

void Segment::describe_all() {
  clear(Route::Segment, false);
  for (const Visit& visit : schedule_.visits) add_ops(visit, visit.runs);
  describe_each_op();
  describe_sums();
}

void Segment::clear(Route route, bool is_whole_cell) {
  for (const Wiring::External& external : wiring.externals) mentions_[external.target] = kNone;
  key.assign(uint64_t{is_whole_cell} << 16U | static_cast<uint64_t>(route) << 8U |
             static_cast<uint64_t>(execution_));
  ops_.clear();
  wiring.seeds.clear();
  wiring.externals.clear();
  wiring.stacked.clear();
  formulas.clear();
  has_attachments = false;
}

void Segment::add_ops(const Visit& visit, OpSet ops) {
  const std::span<Record* const> records = schedule_.records_of(visit);
  for (uint32_t position = 0; ops != 0; ops ^= op_bit(position)) {
    position = std::bit_width(ops) - 1;
    const Op op{records[position], &visit};
    has_attachments = has_attachments || op.record->attachments() != nullptr;
    for (uint32_t output = 0; output < op.record->signature().gradient_outputs; ++output) {
      if (has_sum_[op.first_target() + output] == 0) continue;
      key.push_back(ops_.size() << 32U | output);
      wiring.seeds.push_back(op.first_target() + output);
    }
    ops_.push_back(op);
  }
  key.push_back(kListEnds);
}

// The cell's graph says all the rest.
void Segment::describe_ports(const Visit& visit) {
  key.append({visit.graph->id, visit.runs});
  const std::span<const Link> ports = schedule_.links_of(visit);
  for (auto port = ports.rbegin(); port != ports.rend(); ++port) key.push_back(wire(*port));
}

void Segment::describe_each_op() {
  const auto for_each_value = [this](const auto& action) {
    for (const Op& op : ops_) {
      for (uint32_t output = 0; output < op.record->signature().gradient_outputs; ++output)
        action(mentions_[op.first_target() + output]);
    }
  };
  uint32_t values = 0;
  for_each_value([&](uint32_t& mention) { mention = kInner | values++; });
  for (const Op& op : ops_) {
    key.push_back(op.record->signature().id);
    for (const Wire source : op.record->graph().wires) {
      key.push_back(source.is_port() ? wire(schedule_.links_of(*op.visit)[source.index])
                                     : wire(schedule_.link_of(*op.visit, source)));
    }
  }
  key.push_back(kListEnds);
  for_each_value([](uint32_t& mention) { mention = kNone; });
}

uint64_t Segment::wire(const Link& link) {
  if (link.target == kNone) return 0;
  if (link.is_stacked) {
    wiring.stacked.push_back(&link);
    return 1;
  }
  uint32_t& mention = mentions_[link.target];
  if (mention == kNone) {
    mention = static_cast<uint32_t>(wiring.externals.size());
    wiring.externals.push_back({link.target, link.is_late});
  } else if ((mention & kInner) == 0) {
    wiring.externals[mention].is_late = false;
  }
  return uint64_t{mention} + 2;
}

void Segment::describe_sums() {
  for (const auto& [target, is_late] : wiring.externals) {
    const bool is_seeded = has_sum_[target] != 0 && !is_late;
    key.push_back(uint64_t{is_seeded});
    if (is_seeded) wiring.seeds.push_back(target);
  }
}

void Segment::describe_formulas() {
  size_t saved = 0;
  for (const Op& op : ops_) {
    for (const SavedFormula& kept : op.record->formulas()) {
      formulas.push_back({saved + kept.index, &kept.formula});
      key.push_back(saved + kept.index);
      key.append(kept.formula.description());
    }
    saved += op.record->signature().saved.size();
  }
}

}  // namespace eagre::engine
