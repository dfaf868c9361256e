#include "inspect/saved_report.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/failure.hpp"
#include "core/plain_text.hpp"
#include "inspect/rehearsal.hpp"
#include "inspect/saved_note.hpp"

namespace eagre::engine {
namespace {

using core::counted, core::text;
using State = SavedNote::State;

// The result of an op or the leaf whose memory a saved value shares. Null if it requires no gradient.
std::pair<const Origin*, uint32_t> source_of(Record& record, size_t index) {
  const Signature& signature = record.signature();
  const Signature::Saved& slot = signature.saved[index];
  if (index >= signature.saved_inputs) return {&record, slot.slot - signature.inputs()};
  if (slot.edge < 0) return {nullptr, 0};
  const Edge* edge = &record.edges()[slot.edge];
  while (!edge->origin->is_leaf()) {
    auto& producer = static_cast<Record&>(*edge->origin);
    if (!producer.signature().primitive->traits().view) break;
    edge = producer.edges().data();
  }
  return {edge->origin.get(), edge->output};
}

class SavedReport {
 public:
  void add(Record& record, size_t index) {
    const SavedNote note(record, index);
    if (note.state == State::NoElements) return;
    if (note.state == State::Recomputed) {
      ++recomputed_;
      return;
    }
    const auto [source, output] = source_of(record, index);
    const Tensor value = record.held(index);
    const bool is_held = note.state == State::Held;
    const void* place = is_held ? static_cast<const void*>(core::impl(value).data) : source;
    if (place != nullptr && !seen_.emplace(place, is_held ? 0 : output, note.bytes).second) return;

    const bool is_leaf = source != nullptr && source->is_leaf();
    const std::string cell = core::printable(core::path_of(record.scope()));
    Amount& amount = uses_[{text(note.role, " of ", record.signature().primitive->name(),
                                 cell.empty() ? "" : " in ", cell, is_leaf ? " (a parameter)" : ""),
                            note.type}];
    for (Amount* sum : {&amount, is_leaf ? &leaves_ : &others_}) {
      ++sum->tensors;
      sum->bytes += note.bytes;
    }
    is_any_freed_ = is_any_freed_ || !is_held;
  }

  std::string summary() const {
    std::string words = text("Saved for backward", is_any_freed_ ? ", and since freed: " : ": ",
                             counted(others_.tensors, "tensor"), " of ", core::bytes_text(others_.bytes));
    if (leaves_.tensors > 0)
      words +=
          text(", besides ", counted(leaves_.tensors, "parameter"), " of ", core::bytes_text(leaves_.bytes));
    if (recomputed_ > 0) words += text(". Checkpoints will recompute ", recomputed_, " more");
    return words + ".\n";
  }

  std::string table() const {
    if (uses_.empty()) return "";
    std::vector<std::pair<Use, Amount>> sorted(uses_.begin(), uses_.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& use) { return use.second.bytes; });
    std::vector<std::vector<std::string>> rows{{"size", "count", "type", "saved as"}};
    for (const auto& [use, amount] : sorted)
      rows.push_back({core::bytes_text(amount.bytes), text(amount.tensors), use.second, use.first});
    return core::table_text(rows);
  }

 private:
  using Use = std::pair<std::string, std::string>;  // Who saved it, and its type.
  struct Amount {
    int64_t tensors = 0, bytes = 0;
  };

  std::set<std::tuple<const void*, uint32_t, int64_t>> seen_;
  std::map<Use, Amount> uses_;
  Amount leaves_, others_;
  int64_t recomputed_ = 0;
  bool is_any_freed_ = false;
};

}  // namespace

// A tensor that several ops save is listed under the first of them.
std::string saved_report(const Schedule& schedule) {
  SavedReport report;
  for (const Segment::Op& op : forward_order(schedule)) {
    for (size_t index = 0; index < op.record->saved().size(); ++index) report.add(*op.record, index);
  }
  return report.summary() + report.table();
}

}  // namespace eagre::engine
