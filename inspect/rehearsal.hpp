// The backward pass of a loss, gone through without running it.
#pragma once

#include <functional>

#include "core/function_ref.hpp"
#include "engine/backward/segment.hpp"

namespace eagre::engine {

class Rehearsal {
 public:
  /// Without `stacks_contractions`, every link leads straight to the input of its op.
  Rehearsal(std::string_view op, const Tensor& loss, bool stacks_contractions);

  const Schedule& schedule() const { return schedule_; }

  /// Shows each segment in turn, with the key that `backward` would give it, and its plan. One that `misses`
  /// the cache is shown as the pieces that then run.
  void for_each_segment(core::FunctionRef<void(const Segment&, const Plan&)> show,
                        const std::function<bool(const Segment&)>& misses = {}) const;
  /// All the records as one segment.
  Segment whole() const;

 private:
  /// A defined tensor for each target that has a sum when the pass starts.
  std::vector<Tensor> first_sums() const;

  Edge root_;
  Schedule schedule_;
};

/// A value that a record keeps, or kept, for its gradient rule.
struct SavedNote {
  enum class State : uint8_t {
    Held,
    Freed,       ///< By a backward pass. Its sizes are gone, but not their product.
    Recomputed,  ///< A checkpoint has dropped it.
    NoElements,  ///< A shape, integers or an object.
  };

  SavedNote(Record& record, size_t index);

  State state = State::NoElements;
  std::string role;  ///< Such as "input 0" or "result".
  std::string type;  ///< Such as "float32[8, 4]".
  int64_t bytes = 0;
};

}  // namespace eagre::engine
