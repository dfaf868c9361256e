// Large temporaries that are cheaper to compute again than to save.
//
// In `0.5 * z * w`, the second product would save `0.5 * z`. It keeps `z` and the formula instead, so the
// temporary's memory is free for the result, and backward reads an array that it most likely reads anyway.
// Nothing else can tell: no one has a handle to the temporary, and a write to `z` leaves a copy behind.
#pragma once

#include "core/threads/machine.hpp"
#include "core/threads/parallel.hpp"
#include "engine/record/record.hpp"

namespace eagre::engine {

/// Whether `call` is an elementwise op whose arrays are too large to stay in the cache until backward.
inline bool works_in_memory(const ir::Call& call, const Tensor& result) {
  return core::impl(result).numel > core::kTaskElements && call.primitive.traits().elementwise &&
         static_cast<int64_t>(result.nbytes()) >= core::level2_cache_bytes();
}

/// Makes `record` keep a formula in the place of one of its saved inputs, if that is a temporary that has
/// one.
bool try_save_formula(Record& record, size_t index, const ir::Call& call);

/// Notes how `result` follows from one array, if it does. `record` has saved its inputs by now.
void begin_derivation(const Record& record, const ir::Call& call, const Tensor& result);
/// Follows the kernel, for a result that has a `derivation`.
void finish_derivation(const Tensor& result);

}  // namespace eagre::engine
