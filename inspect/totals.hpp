// The sums of a profile, by op and by cell.
#pragma once

#include <map>
#include <unordered_map>

#include "core/span.hpp"
#include "eagre/profiler.hpp"

namespace eagre::engine {

/// Rows by name. They stay where they are, so others may point at them.
class Totals {
 public:
  /// One call of a cell, or the part of one backward pass that differentiates it.
  struct CellCall {
    bool operator==(const CellCall& other) const { return number == other.number; }

    ProfileRow* row;
    int64_t number;
  };

  struct Entry {
    const ProfileRow* op;
    /// From the outermost inwards. In a backward pass, the first is the pass itself.
    std::vector<CellCall> cells;
  };

  /// Counts `activity`, unless it is a piece of an op. The result lasts until the next call.
  const Entry& add(const core::Activity& activity);

  std::vector<ProfileRow> by_op() const { return slowest_first(ops_); }
  std::vector<ProfileRow> by_cell() const { return slowest_first(cells_); }

 private:
  using Rows = std::unordered_map<std::string, ProfileRow>;

  // Owning the scopes keeps their addresses from being reused by later calls.
  struct KnownCall {
    core::Ref<core::Scope> pass, cell;
    CellCall call;
  };
  using KnownCalls = std::map<std::pair<const core::Scope*, const core::Scope*>, KnownCall>;

  static ProfileRow& row_in(Rows& rows, const std::string& name);
  static std::vector<ProfileRow> slowest_first(const Rows& rows);
  CellCall call_of(const core::Ref<core::Scope>& pass, core::Scope* cell, const ProfileRow* outer);

  Rows ops_, cells_;
  KnownCalls recent_, older_;
  int64_t cell_calls_ = 0;
  Entry entry_{};
  std::vector<core::Scope*> scopes_;
};

}  // namespace eagre::engine
