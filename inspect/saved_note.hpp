#pragma once

#include <string>

#include "engine/record/record.hpp"

namespace eagre::engine {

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
