// The backward pass of a loss, gone through without running it.
#pragma once

#include <functional>
#include <map>

#include "engine/backward/walk.hpp"

namespace eagre::engine {

class Rehearsal final : Walk {
 public:
  using Way = Outcome::Way;
  using Show = std::function<void(const Segment&, const Plan&, Way)>;
  using Foresee = std::function<Way(const Segment&)>;

  /// Without `stacks_contractions`, every link leads straight to the input of its op.
  Rehearsal(std::string_view op, const Tensor& loss, bool stacks_contractions);

  const Schedule& schedule() const { return schedule_; }

  /// Shows each segment in turn, with the key that `backward` would give it, and its plan. One that is
  /// foreseen to go unplanned is shown as the pieces that then run. It uses the rehearsal up.
  void for_each_segment(Show show, Foresee foresee = {});
  /// All the records as one segment.
  const Segment& whole();

 private:
  void complete(uint32_t target) override;
  bool try_plan() override;
  void run_unplanned(size_t first, size_t last) override;
  void go_through(Way way);

  Show show_;
  Foresee foresee_;
  std::map<std::vector<uint64_t>, Plan> plans_;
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
