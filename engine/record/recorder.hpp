// The engine's side of `ir/recorder.hpp`, and the bookkeeping of histories.
#pragma once

#include "engine/record/record.hpp"
#include "ir/recorder.hpp"

namespace eagre::engine {

/// The history of `tensor`, or null if it requires no gradient. That of a view is first rebuilt if its base
/// has been written since.
Origin* origin_of(const Tensor& tensor);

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

}  // namespace eagre::engine
