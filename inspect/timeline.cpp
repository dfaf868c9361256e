#include "inspect/timeline.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ostream>

namespace eagre::engine {
namespace {

using core::Activity;
using Json = nlohmann::json;

bool is_outermost_on_its_thread(const Activity& activity) {
  for (const Activity* outer = activity.previous; outer != nullptr; outer = outer->previous) {
    if (outer->kind != Activity::Kind::Context) return false;
  }
  return true;
}

double microseconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }

// A name may hold any bytes. Those that are not UTF-8 become U+FFFD.
std::string text_of(const Json& value) {
  std::string text = value.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  // A trace may be pasted into a page's script.
  for (size_t at = 0; (at = text.find('<', at)) != std::string::npos;) text.replace(at, 1, "\\u003c");
  return text;
}

}  // namespace

void Timeline::add(const Activity& activity, const Totals::Entry& entry) {
  is_cut_short_ = is_cut_short_ || slices_.size() + entry.cells.size() >= most_slices_;
  if (is_cut_short_) return;
  const auto next_number = static_cast<uint32_t>(lanes_.size());
  Lane& lane = lanes_.try_emplace(std::this_thread::get_id(), Lane{.number = next_number}).first->second;
  // The cells of an op inside another would overlap the outer one, which has yet to be reported.
  if (is_outermost_on_its_thread(activity)) extend_cells(lane, activity, entry.cells);
  const std::vector<std::string>& known = entry.op->implementations;
  const auto used = std::ranges::find(known, activity.implementation);
  slices_.push_back(
      {.row = entry.op,
       .cell = entry.cells.empty() ? nullptr : entry.cells.back().row,
       .start = activity.start,
       .end = activity.end,
       .bytes = activity.bytes,
       .flops = activity.flops,
       .lane = lane.number,
       .category = activity.kind == Activity::Kind::Task ? Category::Task : Category::Op,
       .implementation = static_cast<uint16_t>(used == known.end() ? 0 : used - known.begin() + 1)});
}

void Timeline::extend_cells(Lane& lane, const Activity& activity,
                            const std::vector<Totals::CellCall>& cells) {
  lane.open_slices.resize(std::ranges::mismatch(cells, lane.open_cells).in1 - cells.begin());
  for (size_t depth = lane.open_slices.size(); depth < cells.size(); ++depth) {
    slices_.push_back({.row = cells[depth].row, .start = activity.start, .lane = lane.number});
    lane.open_slices.push_back(&slices_.back());
  }
  for (Slice* slice : lane.open_slices) slice->end = activity.end;
  lane.open_cells = cells;
}

std::string Timeline::event_of(const Slice& slice) const {
  constexpr std::array<std::string_view, 3> kCategories{"op", "task", "cell"};
  Json event{{"ph", "X"},
             {"pid", 1},
             {"tid", slice.lane + 1},
             {"cat", kCategories[static_cast<size_t>(slice.category)]},
             {"name", slice.row->name},
             {"ts", microseconds(slice.start - start_)},
             {"dur", microseconds(slice.end - slice.start)}};
  if (slice.category != Category::Cell) event["args"]["cell"] = slice.cell == nullptr ? "" : slice.cell->name;
  if (slice.category == Category::Op) event["args"].update({{"bytes", slice.bytes}, {"flops", slice.flops}});
  if (slice.implementation > 0)
    event["args"]["implementation"] = slice.row->implementations[slice.implementation - 1];
  return text_of(event);
}

// The events are written one at a time, since a tree of them all would be many times as large as the slices.
void Timeline::write(std::ostream& json) const {
  json << R"({"displayTimeUnit":"ns","otherData":)" << text_of({{"cut_short", is_cut_short_}})
       << ",\"traceEvents\":[\n"
       << text_of({{"ph", "M"}, {"pid", 1}, {"name", "process_name"}, {"args", {{"name", "Eagre"}}}});
  for (int64_t lane = 1; lane <= std::ssize(lanes_); ++lane) {
    const Json name{{"name", "thread " + std::to_string(lane)}};
    json << ",\n"
         << text_of({{"ph", "M"}, {"pid", 1}, {"tid", lane}, {"name", "thread_name"}, {"args", name}});
  }
  for (const Slice& slice : slices_) json << ",\n" << event_of(slice);
  json << "\n]}\n";
}

}  // namespace eagre::engine
