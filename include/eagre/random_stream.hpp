#pragma once

#include "eagre/runtime.hpp"

namespace eagre {

/// While it lives, this thread's random ops draw from a stream of their own and leave the shared one alone.
/// Work on several threads then gets the same numbers however the threads interleave.
class RandomStreamGuard {
 public:
  explicit RandomStreamGuard(uint64_t seed);
  RandomStreamGuard(const RandomStreamGuard&) = delete;
  RandomStreamGuard& operator=(const RandomStreamGuard&) = delete;
  ~RandomStreamGuard();

 private:
  RandomState state_;
  RandomState* outer_;
};

}  // namespace eagre
