// A checkpointed cell is recorded like any other, so every kind of backward pass works through it. Its
// records then drop their saved arrays, and get them back from their twins in a second run.
#include <algorithm>
#include <unordered_set>

#include "core/failure.hpp"
#include "core/random.hpp"
#include "core/thread_state.hpp"
#include "eagre/autograd.hpp"
#include "eagre/custom_op.hpp"
#include "eagre/ops/creation.hpp"
#include "engine/record/recomputation.hpp"
#include "engine/record/recorder.hpp"
#include "ops/layout.hpp"
#include "ops/watcher.hpp"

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

// Finds the tensors that a body may hold, and that a recorded write could give a history.
class CaptureFinder final : ops::Watcher {
 public:
  // A captured tensor is in two copies of the body, so one with a single handle is none.
  void before_read(const Tensor& tensor, ops::Reading /*reading*/) override {
    const Tensor& owner = owner_of(tensor);
    if (!core::has_data(owner) || !owner.is_inexact() || !seen_.insert(&impl(owner)).second) return;
    const Origin* origin = origin_of(owner);
    if (is_made_since(origin, start_) || (origin != nullptr && origin->is_leaf())) return;
    if (!impl(tensor).has_one_owner() || !impl(owner).has_one_owner()) owners_.push_back(owner);
  }

  // Nothing, if the body has itself made a recorded write to one.
  std::optional<std::vector<Tensor>> finish() {
    std::erase_if(owners_, [](const Tensor& owner) { return impl(owner).has_one_owner(); });
    const auto is_written = [&](const Tensor& owner) { return is_made_since(origin_of(owner), start_); };
    return std::ranges::any_of(owners_, is_written) ? std::nullopt : std::optional(std::move(owners_));
  }

 private:
  uint64_t start_ = ir::record_mark();
  std::unordered_set<const core::TensorImpl*> seen_;
  std::vector<Tensor> owners_;
};

// The writes of a second run to what may outlive it, such as running statistics, which the first has made.
class WriteLog final : ops::Watcher {
 public:
  void before_write(const Tensor& target) override {
    const Tensor& owner = owner_of(target);
    if (is_made_since(origin_of(owner), start_) || ops::is_expanded(target)) return;
    writes_.push_back({core::alias(target), clone(core::alias(target)), owner, edge_of(owner)});
  }

  bool has_written(const Tensor& tensor) const {
    return std::ranges::any_of(writes_, [&](const Write& write) { return write.target.is_alias_of(tensor); });
  }

  void undo() {
    const core::Override unwatched(core::thread_state().watcher, nullptr);
    for (; !writes_.empty(); writes_.pop_back()) {
      const Write& write = writes_.back();
      write.target.copy_(write.old_values);
      if (origin_of(write.owner) == write.old_history.origin.get()) continue;
      set_history(write.owner, write.old_history);
      ++impl(write.owner).history_epoch;
    }
  }

 private:
  struct Write {
    Tensor target, old_values, owner;
    Edge old_history;
  };

  uint64_t start_ = ir::record_mark();
  std::vector<Write> writes_;
};

class Checkpoint final : public Recomputation {
 public:
  explicit Checkpoint(std::function<void()> body) : body_(std::move(body)) {}

  void run_first(const std::function<void()>& body) {
    CaptureFinder finder;
    const Records records = collect(body, RandomTape::Mode::Record);
    std::optional<std::vector<Tensor>> captures = finder.finish();
    // Such a body cannot run again, so its records keep their values.
    if (!captures) return;
    hold_captures(std::move(*captures));
    for (const core::Ref<Record>& record : records) {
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
    if (!dropped.empty() && !dropped[0].recomputed.value.defined()) run_again(record.scope(), {});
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

  void run_before_write(const Tensor& target) override {
    const std::scoped_lock lock(mutex_);
    if (body_) run_again(core::thread_state().scope, target);
  }

  void run_again(core::Scope* scope, const Tensor& about_to_change) {
    const core::Override state(core::thread_state(), {.autocast = autocast_, .scope = scope});
    WriteLog log;
    try {
      recompute(log, about_to_change);
    } catch (...) {
      log.undo();
      throw;
    }
    log.undo();
    // It never runs again, and a leaf that it holds could otherwise own it through a recorded gradient.
    body_ = nullptr;
    release_captures();
  }

  void recompute(const WriteLog& log, const Tensor& about_to_change) {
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
      for (Dropped& value : dropped_[ordinal]) {
        const SavedValue& twin = twins[ordinal]->saved()[value.index];
        const bool will_change = log.has_written(twin.value) ||
                                 (about_to_change.defined() && about_to_change.is_alias_of(twin.value));
        value.recomputed = will_change ? SavedValue{clone(twin.value)} : twin;
      }
    }
  }

  std::mutex mutex_;
  std::function<void()> body_;
  Dtype autocast_ = core::thread_state().autocast;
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
