#include "toolkit/distributed/random_streams.hpp"

#include <algorithm>
#include <optional>

#include "eagre/runtime.hpp"
#include "toolkit/distributed/transfer.hpp"

namespace eagre::distributed {
namespace {

// Read as the library loads, before the program can set another.
const uint64_t kDefaultSeed = get_rng_state().seed;

// Unknown until the first job starts.
std::optional<bool> drew_apart;

uint64_t of_rank_zero(std::string_view op, uint64_t value) {
  return gather_numbers(op, static_cast<int64_t>(value))[0];
}

}  // namespace

void share_default_seed(std::string_view op) {
  if (drew_apart) return;
  const RandomState own = get_rng_state(), first{of_rank_zero(op, own.seed), of_rank_zero(op, own.counter)};
  const bool is_apart = own.seed == kDefaultSeed && own.seed != first.seed;
  if (is_apart) set_rng_state(first);
  drew_apart = std::ranges::max(gather_numbers(op, is_apart && own.counter > 0 ? 1 : 0)) > 0;
}

bool drew_apart_before_job() { return drew_apart.value_or(false); }

void align_random_streams(std::string_view op) {
  RandomState state = get_rng_state();
  state.counter = std::ranges::max(gather_numbers(op, static_cast<int64_t>(state.counter)));
  set_rng_state(state);
}

void separate_random_streams(std::string_view op) {
  // Odd, and large enough that runs with nearby seeds share no stream.
  constexpr uint64_t kSeedSpacing = 0xD1342543DE82EF95U;
  RandomState state = get_rng_state();
  state.seed = of_rank_zero(op, state.seed) + kSeedSpacing * job(op).rank;
  set_rng_state(state);
}

}  // namespace eagre::distributed
