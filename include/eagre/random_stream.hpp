#pragma once

#include "eagre/runtime.hpp"

namespace eagre {

/// While it lives, this thread's random ops, `manual_seed` and the state functions use a stream of their own
/// and leave the shared one alone. Work on several threads then gets the same numbers however they
/// interleave.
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
