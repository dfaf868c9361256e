#include "inspect/totals.hpp"

#include <algorithm>

namespace eagre::engine {
namespace {

// A call of a cell is forgotten once so many others have begun without an op of its own in between.
constexpr size_t kRememberedCalls = 4096;

}  // namespace

ProfileRow& Totals::row_in(Rows& rows, const std::string& name) {
  const auto [place, is_new] = rows.try_emplace(name);
  if (is_new) place->second.name = name;
  return place->second;
}

std::vector<ProfileRow> Totals::slowest_first(const Rows& rows) {
  std::vector<ProfileRow> sorted;
  for (const auto& [name, row] : rows) {
    if (row.calls > 0) sorted.push_back(row);
  }
  std::ranges::sort(sorted, [](const ProfileRow& a, const ProfileRow& b) {
    return a.seconds != b.seconds ? a.seconds > b.seconds : a.name < b.name;
  });
  return sorted;
}

Totals::CellCall Totals::call_of(const core::Ref<core::Scope>& pass, core::Scope* cell,
                                 const ProfileRow* outer) {
  const KnownCalls::key_type key(pass.get(), cell);
  if (const auto known = recent_.find(key); known != recent_.end()) return known->second.call;
  if (auto known = older_.extract(key)) return recent_.insert(std::move(known)).position->second.call;
  if (recent_.size() >= kRememberedCalls) older_ = std::exchange(recent_, {});
  ProfileRow& row = row_in(cells_, outer == nullptr ? cell->name : outer->name + "/" + cell->name);
  ++row.calls;
  const CellCall call{&row, ++cell_calls_};
  recent_.emplace(key, KnownCall{pass, core::Ref<core::Scope>::share(cell), call});
  return call;
}

const Totals::Entry& Totals::add(const core::Activity& activity) {
  ProfileRow& op = row_in(ops_, activity.pass ? activity.pass->name + "/" + activity.name : activity.name);
  entry_.op = &op;

  scopes_.clear();
  for (core::Scope* scope = activity.cell; scope != nullptr; scope = scope->parent.get())
    scopes_.push_back(scope);
  if (activity.pass) scopes_.push_back(activity.pass.get());
  std::vector<CellCall>& cells = entry_.cells;
  cells.clear();
  for (size_t i = scopes_.size(); i-- > 0;)
    cells.push_back(call_of(activity.pass, scopes_[i], cells.empty() ? nullptr : cells.back().row));

  if (activity.kind == core::Activity::Kind::Task || activity.is_inside_op) return entry_;
  // An op that counts its arithmetic answers for the ops that it calls. Others leave them their time.
  const int64_t nanoseconds = activity.end - activity.start - (activity.flops > 0 ? 0 : activity.nested);
  const auto add_to = [&](ProfileRow& row) {
    row.seconds += 1e-9 * static_cast<double>(nanoseconds);
    row.bytes += activity.bytes;
    row.flops += activity.flops;
  };
  ++op.calls;
  if (!activity.implementation.empty() &&
      std::ranges::count(op.implementations, activity.implementation) == 0)
    op.implementations.push_back(activity.implementation);
  add_to(op);
  for (const CellCall& cell : cells) add_to(*cell.row);
  return entry_;
}

}  // namespace eagre::engine
