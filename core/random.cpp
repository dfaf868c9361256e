#include "core/random.hpp"

#include <mutex>

#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "eagre/random_stream.hpp"

namespace eagre {
namespace {

struct Stream {
  std::mutex mutex;
  RandomState state;
};

Stream& stream() {
  static Stream instance;
  return instance;
}

thread_local RandomState* own_stream = nullptr;

RandomState advance(RandomState& state) { return {.seed = state.seed, .counter = state.counter++}; }

}  // namespace

RandomStreamGuard::RandomStreamGuard(uint64_t seed)
    : state_{.seed = seed}, outer_(std::exchange(own_stream, &state_)) {}

RandomStreamGuard::~RandomStreamGuard() { own_stream = outer_; }

void manual_seed(uint64_t seed) { set_rng_state({.seed = seed}); }

RandomState get_rng_state() {
  const std::scoped_lock lock(stream().mutex);
  return stream().state;
}

void set_rng_state(RandomState state) {
  const std::scoped_lock lock(stream().mutex);
  stream().state = state;
}

namespace core {

RandomTape::RandomTape(std::vector<RandomState>& draws, Mode mode)
    : draws_(draws), mode_(mode), outer_(std::exchange(thread_state().random_tape, this)) {}

RandomTape::~RandomTape() { thread_state().random_tape = outer_; }

RandomState next_draw() {
  RandomTape* replay = thread_state().random_tape;
  while (replay != nullptr && replay->mode_ == RandomTape::Mode::Record) replay = replay->outer_;

  RandomState draw;
  if (replay == nullptr && own_stream != nullptr) {
    draw = advance(*own_stream);
  } else if (replay == nullptr) {
    const std::scoped_lock lock(stream().mutex);
    draw = advance(stream().state);
  } else if (replay->replayed_ < replay->draws_.size()) {
    draw = replay->draws_[replay->replayed_++];
  } else {
    fail("checkpoint", "the recomputation runs more random ops than the forward call did");
  }
  for (RandomTape* tape = thread_state().random_tape; tape != replay; tape = tape->outer_)
    tape->draws_.push_back(draw);
  return draw;
}

}  // namespace core
}  // namespace eagre
