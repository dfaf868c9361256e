#include "inspect/timeline.hpp"

#include <algorithm>
#include <array>
#include <ostream>

#include "core/failure.hpp"
#include "core/plain_text.hpp"

namespace eagre::engine {
namespace {

using core::Activity, core::json_string, core::text;

bool is_outermost_on_its_thread(const Activity& activity) {
  for (const Activity* outer = activity.previous; outer != nullptr; outer = outer->previous) {
    if (outer->kind != Activity::Kind::Context) return false;
  }
  return true;
}

std::string microseconds(int64_t nanoseconds) {
  return core::fixed_text(static_cast<double>(nanoseconds) / 1000, 3);
}

}  // namespace

void Timeline::add(const Activity& activity, const Totals::Entry& entry) {
  is_cut_short_ = is_cut_short_ || slices_.size() + entry.cells.size() >= most_slices_;
  if (is_cut_short_) return;
  const auto next_number = static_cast<uint32_t>(lanes_.size());
  Lane& lane = lanes_.try_emplace(std::this_thread::get_id(), Lane{.number = next_number}).first->second;
  // The cells of an op inside another would overlap the outer one, which has yet to be reported.
  if (is_outermost_on_its_thread(activity)) extend_cells(lane, activity, entry.cells);
  slices_.push_back({.row = entry.op,
                     .cell = entry.cells.empty() ? nullptr : entry.cells.back().row,
                     .start = activity.start,
                     .end = activity.end,
                     .bytes = activity.bytes,
                     .flops = activity.flops,
                     .lane = lane.number,
                     .category = activity.kind == Activity::Kind::Task ? Category::Task : Category::Op});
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
  std::string event = text(R"({"ph":"X","pid":1,"tid":)", slice.lane + 1, R"(,"cat":")",
                           kCategories[static_cast<size_t>(slice.category)], R"(","name":)",
                           json_string(slice.row->name), R"(,"ts":)", microseconds(slice.start - start_),
                           R"(,"dur":)", microseconds(slice.end - slice.start));
  if (slice.category == Category::Cell) return event + "}";
  event += R"(,"args":{"cell":)" + json_string(slice.cell == nullptr ? "" : slice.cell->name);
  if (slice.category == Category::Op) event += text(R"(,"bytes":)", slice.bytes, R"(,"flops":)", slice.flops);
  return event + "}}";
}

void Timeline::write(std::ostream& json) const {
  json << text(R"({"displayTimeUnit":"ns","otherData":{"cut_short":)", is_cut_short_ ? "true" : "false",
               "},\"traceEvents\":[\n",
               R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"Eagre"}})");
  for (int64_t lane = 1; lane <= std::ssize(lanes_); ++lane) {
    json << text(",\n", R"({"ph":"M","pid":1,"tid":)", lane,
                 R"(,"name":"thread_name","args":{"name":"thread )", lane, R"("}})");
  }
  for (const Slice& slice : slices_) json << ",\n" << event_of(slice);
  json << "\n]}\n";
}

}  // namespace eagre::engine
