// A checkpointed cell is recorded like any other, so every kind of backward pass works through it. Its
// records then drop their saved arrays, and get them back from their twins in a second run.
#include <algorithm>

#include "core/failure.hpp"
#include "core/random.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/custom_op.hpp"
#include "engine/record/recorder.hpp"
#include "ops/layout.hpp"

namespace eagre::engine {
namespace {

using core::impl;
using core::RandomTape;
using Records = std::vector<core::Ref<Record>>;

// The body reads whatever it has captured, so only the values themselves can show that a rerun differs.
size_t checksum(const Tensor& value) {
  const Tensor dense = core::is_dense(value.sizes(), value.strides()) ? value : ops::row_major(value);
  return std::hash<std::string_view>()({core::data<const char>(dense), dense.nbytes()});
}

// A leaf stays alive anyway, and a value that has been overwritten stays to report it.
bool is_worth_dropping(Record& record, size_t index) {
  const Signature::Saved& slot = record.signature().saved[index];
  const SavedValue& saved = record.saved()[index];
  return slot.is_array && saved.value.defined() && core::has_data(saved.value) &&
         saved.value.version() == saved.version &&
         (slot.edge < 0 || !record.edges()[slot.edge].origin->is_leaf());
}

class Checkpoint final : public Recomputation, public std::enable_shared_from_this<Checkpoint> {
 public:
  explicit Checkpoint(std::function<void()> body) : body_(std::move(body)) {}

  void run_first(const std::function<void()>& body) {
    for (const core::Ref<Record>& record : collect(body, RandomTape::Mode::Record)) {
      record->attach().recomputation = shared_from_this();
      record->attach().ordinal = dropped_.size();
      std::vector<Dropped>& dropped = dropped_.emplace_back();
      for (size_t i = 0; i < record->saved().size(); ++i) {
        if (is_worth_dropping(*record, i))
          dropped.push_back({i, checksum(std::exchange(record->saved()[i].value, {}))});
      }
    }
  }

  void restore(Record& record, size_t ordinal) override {
    const std::scoped_lock lock(mutex_);
    std::vector<Dropped>& dropped = dropped_[ordinal];
    if (!dropped.empty() && !dropped[0].recomputed.value.defined()) run_again(record);
    for (Dropped& value : std::exchange(dropped, {}))
      record.saved()[value.index] = std::move(value.recomputed);
  }

 private:
  struct Dropped {
    size_t index;
    size_t checksum;
    SavedValue recomputed;
  };

  Records collect(const std::function<void()>& body, RandomTape::Mode mode) {
    const RandomTape tape(draws_, mode);
    RecordCollector collector;
    body();
    std::erase_if(collector.records, [](const core::Ref<Record>& record) {
      return std::ranges::none_of(record->signature().saved, &Signature::Saved::is_array);
    });
    return std::move(collector.records);
  }

  void run_again(const Record& asking) {
    const core::Override state(core::thread_state(), {.scope = asking.scope()});
    const Records twins = collect(body_, RandomTape::Mode::Replay);
    const auto holds = [&](size_t ordinal, const Dropped& value) {
      Record& twin = *twins[ordinal];
      return value.index < twin.saved().size() && is_worth_dropping(twin, value.index) &&
             checksum(twin.saved()[value.index].value) == value.checksum;
    };
    bool is_same = twins.size() == dropped_.size();
    for (size_t ordinal = 0; is_same && ordinal < twins.size(); ++ordinal)
      is_same =
          std::ranges::all_of(dropped_[ordinal], [&](const Dropped& value) { return holds(ordinal, value); });
    if (!is_same) {
      fail("checkpoint",
           "the cell computed other values when it was run again; something that it reads has changed "
           "since the forward pass");
    }
    for (size_t ordinal = 0; ordinal < twins.size(); ++ordinal) {
      for (Dropped& value : dropped_[ordinal]) value.recomputed = twins[ordinal]->saved()[value.index];
    }
    // It never runs again, and a leaf that it holds could otherwise own it through a recorded gradient.
    body_ = nullptr;
  }

  std::mutex mutex_;
  std::function<void()> body_;
  std::vector<RandomState> draws_;
  std::vector<std::vector<Dropped>> dropped_;
};

}  // namespace
}  // namespace eagre::engine

namespace eagre::autograd {

void run_checkpointed(const std::function<void()>& first, std::function<void()> again, SourceLine place) {
  const CellGuard cell("checkpoint", place);
  if (!is_grad_enabled() || core::thread_state().interpreter != nullptr) return first();
  std::make_shared<engine::Checkpoint>(std::move(again))->run_first(first);
}

}  // namespace eagre::autograd
