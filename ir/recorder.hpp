// All that ops ask of the engine, which defines these in `engine/record/recorder.cpp`.
#pragma once

#include "core/tensor_impl.hpp"
#include "ir/primitive.hpp"

namespace eagre::ir {

/// Starts the record of a call, saving the inputs that its rule reads. Null if no result needs a gradient.
/// It may take the history of a spare input.
core::Ref<core::History> begin_record(const Call& call, Outputs placeholders);

/// Saves the results that the rule reads, and makes the record their history.
void finish_record(core::Ref<core::History> record, Outputs outputs);

/// Both, for a call whose results exist already.
inline void record(const Call& call, Outputs outputs) {
  if (auto made = begin_record(call, outputs)) finish_record(std::move(made), outputs);
}

/// Precedes an in-place write of `result` to `target`: records made since `mark` that saved memory of
/// `target` get their own copy. Then `target`, and its base if it is a view, take over the history of
/// `result`.
void record_overwrite(const Tensor& target, const Tensor& result, uint64_t mark);

/// Gives `target` the history of `source`.
void take_history(const Tensor& target, const Tensor& source);

/// A point in this thread's sequence of records.
uint64_t record_mark();

}  // namespace eagre::ir
