// The slices of a profile, thread by thread, in Chrome's trace event format.
#pragma once

#include <deque>
#include <iosfwd>
#include <thread>

#include "inspect/totals.hpp"

namespace eagre::engine {

/// The slice of a cell reaches from the first to the last of its ops that follow each other on one thread.
class Timeline {
 public:
  Timeline(int64_t start, size_t most_slices) : start_(start), most_slices_(most_slices) {}

  /// Called on the thread of `activity`. The rows of `entry` outlive the timeline.
  void add(const core::Activity& activity, const Totals::Entry& entry);
  /// Whether a trace was wanted, and lacks later slices.
  bool is_cut_short() const { return is_cut_short_ && most_slices_ > 0; }
  void write(std::ostream& json) const;

 private:
  enum class Category : uint8_t { Op, Task, Cell };

  struct Slice {
    const ProfileRow* row;
    const ProfileRow* cell;
    int64_t start, end;
    int64_t bytes = 0, flops = 0;
    uint32_t lane = 0;
    Category category = Category::Cell;
    uint16_t implementation = 0;  // Its place among those of `row`, counted from one.
  };

  struct Lane {
    uint32_t number = 0;
    std::vector<Totals::CellCall> open_cells;
    std::vector<Slice*> open_slices;
  };

  void extend_cells(Lane& lane, const core::Activity& activity, const std::vector<Totals::CellCall>& cells);
  std::string event_of(const Slice& slice) const;

  int64_t start_;
  size_t most_slices_;
  bool is_cut_short_ = false;
  std::unordered_map<std::thread::id, Lane> lanes_;
  std::deque<Slice> slices_;
};

}  // namespace eagre::engine
