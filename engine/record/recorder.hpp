// The engine's side of `ir/recorder.hpp`, and the bookkeeping of histories.
#pragma once

#include "engine/record/record.hpp"
#include "ir/recorder.hpp"

namespace eagre::engine {

/// Rebuilds the history of a view if its base has been written since. The functions below do this first.
void refresh_view(const Tensor& view);

/// The history of `tensor`, or null if it requires no gradient.
Origin* origin_of(const Tensor& tensor);

/// Whether it has an origin. Unlike `origin_of`, this leaves a `RecordBacklog` alone.
inline bool requires_grad(const Tensor& tensor) {
  if (core::impl(tensor).base.defined()) refresh_view(tensor);
  return static_cast<bool>(core::impl(tensor).history);
}

/// Only then does its sequence number tell whether it was made before an `ir::record_mark`.
bool is_from_this_thread(const Origin& origin);

/// Whether there is an `origin`, which this thread has made since that `ir::record_mark`.
inline bool is_made_since(const Origin* origin, uint64_t mark) {
  return origin != nullptr && origin->sequence() > mark && is_from_this_thread(*origin);
}

/// Where the gradient of `tensor` goes. The origin is null if it requires none.
Edge edge_of(const Tensor& tensor);

/// Gives `tensor` another history. A retained gradient follows it; hooks stay with the old value.
void set_history(const Tensor& tensor, Edge edge);

/// What holds `grad()` of `tensor`, made on first use.
Leaf& gradient_slot(const Tensor& tensor);

/// The next op on this thread begins a new cell graph.
void close_cell();

/// While it lives, collects the records that this thread makes. They share no cell graph with others.
class RecordCollector {
 public:
  RecordCollector();
  RecordCollector(const RecordCollector&) = delete;
  RecordCollector& operator=(const RecordCollector&) = delete;
  ~RecordCollector();

  std::vector<core::Ref<Record>> records;

 private:
  RecordCollector* outer_;
};

/// Records that this thread owes for ops that it has traced. They are made as soon as one of those histories
/// is looked at, any history is changed, or the clock is read, and most traces end before that.
class RecordBacklog {
 public:
  explicit RecordBacklog(std::function<void()> make_records) : make_records_(std::move(make_records)) {}
  RecordBacklog(const RecordBacklog&) = delete;
  RecordBacklog& operator=(const RecordBacklog&) = delete;
  ~RecordBacklog() { abandon(); }

  void open();
  bool is_open() const { return static_cast<bool>(promise_); }
  /// While it is open, gives `result` a history that stands for its own.
  void owe(const Tensor& result) const {
    if (!is_open()) return;
    promise_->retain_privately();
    core::impl(result).history = core::Ref<Leaf>::adopt(promise_.get());
  }
  bool owes(const Origin* origin) const { return origin == promise_.get(); }
  /// Each of these closes it.
  void catch_up();
  void abandon();

 private:
  std::function<void()> make_records_;
  core::Ref<Leaf> promise_;
};

}  // namespace eagre::engine
