// Ranks need different dropout masks, yet a checkpoint holds one random state for any number of them. So each
// rank's stream is a function of its number and of the stream of rank 0.
#pragma once

#include <algorithm>

#include "eagre/runtime.hpp"
#include "toolkit/distributed/transfer.hpp"

#pragma GCC visibility push(hidden)
namespace eagre::distributed {

/// Moves every stream on to the furthest position of any, so that no rank draws the same numbers twice.
inline void align_random_streams(std::string_view op) {
  RandomState state = get_rng_state();
  state.counter = std::ranges::max(gather_numbers(op, static_cast<int64_t>(state.counter)));
  set_rng_state(state);
}

/// Derives each rank's seed from that of rank 0, which keeps its own.
inline void separate_random_streams(std::string_view op) {
  // Odd, and large enough that runs with nearby seeds share no stream.
  constexpr uint64_t kSeedSpacing = 0xD1342543DE82EF95U;
  RandomState state = get_rng_state();
  state.seed = gather_numbers(op, static_cast<int64_t>(state.seed))[0] + kSeedSpacing * job(op).rank;
  set_rng_state(state);
}

}  // namespace eagre::distributed
#pragma GCC visibility pop
