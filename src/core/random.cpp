#include "core/random.hpp"

#include <mutex>

#include "core/failure.hpp"
#include "core/thread_state.hpp"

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

}  // namespace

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
  if (replay == nullptr) {
    const std::scoped_lock lock(stream().mutex);
    draw = stream().state;
    ++stream().state.counter;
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
