// Writing a state that has passed its check, so that a failure changes nothing.
#pragma once

#include <vector>

#include "eagre/jit.hpp"
#include "eagre/state_dict.hpp"

#pragma GCC visibility push(hidden)
namespace eagre {

/// Whether both tensors are the same elements of the same memory.
inline bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.is_alias_of(b) && a.dtype() == b.dtype() && a.storage_offset() == b.storage_offset() &&
         a.sizes() == b.sizes() && a.strides() == b.strides();
}

/// A file's large tensors are read straight into their targets, which then stand for them in the state.
inline void load_in_place(const Tensor& target, const Tensor& value) {
  if (is_tracing() || !is_same_view(target, value)) target.copy_(value);
}

struct Restoration {
  Stateful* receiver;
  StateDict* state;
  StateDict previous;  ///< What undoes it.
};

/// Restores each state in turn. If one throws, it empties the states and puts back what has changed.
void restore_all(const std::vector<Restoration>& restorations);

/// Whether a load with these faults would use none of the state's keys.
inline bool matches_nothing(const StateFaults& faults, size_t key_count) {
  return !faults.empty() && faults.unexpected_keys.size() == key_count;
}

}  // namespace eagre
#pragma GCC visibility pop
