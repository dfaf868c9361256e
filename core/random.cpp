#include "core/random.hpp"

#include <functional>
#include <mutex>
#include <random>

#include "core/failure.hpp"
#include "core/thread_state.hpp"
#include "eagre/random_stream.hpp"

namespace eagre {
namespace {

uint64_t fresh_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>(0, INT64_MAX)(entropy);
}

struct SharedStream {
  std::mutex mutex;
  RandomState state{.seed = fresh_seed()};
};

SharedStream& shared_stream() {
  static SharedStream instance;
  return instance;
}

thread_local RandomState* guarded_stream = nullptr;

// Calls `action` with the state of the stream that this thread draws from.
template <class Action>
RandomState with_stream(const Action& action) {
  if (guarded_stream != nullptr) return action(*guarded_stream);
  const std::scoped_lock lock(shared_stream().mutex);
  return action(shared_stream().state);
}

void require_no_lag(std::string_view op) {
  if (!core::stream_lags) return;
  fail(op,
       "cannot follow the random stream within a pure or a nested jit, within traced control flow, or after "
       "a registered kernel or control flow that draws; do this outside");
}

}  // namespace

RandomStreamGuard::RandomStreamGuard(uint64_t seed) : state_{.seed = seed}, outer_(guarded_stream) {
  require_no_lag("RandomStreamGuard");
  guarded_stream = &state_;
}

RandomStreamGuard::~RandomStreamGuard() { guarded_stream = outer_; }

void manual_seed(uint64_t seed) {
  require_no_lag("manual_seed");
  set_rng_state({.seed = seed});
}

uint64_t initial_seed() { return with_stream(std::identity()).seed; }

RandomState get_rng_state() {
  require_no_lag("get_rng_state");
  return with_stream(std::identity());
}

void set_rng_state(RandomState state) {
  require_no_lag("set_rng_state");
  // Code that is run again draws from its tape, and has moved the stream once already.
  if (core::RandomTape::replaying() == nullptr)
    with_stream([&](RandomState& stream) { return stream = state; });
}

namespace core {

const RandomState* own_stream() { return guarded_stream; }

RandomTape::RandomTape(std::vector<RandomState>& draws, Mode mode)
    : draws_(draws), mode_(mode), outer_(std::exchange(thread_state().random_tape, this)) {}

RandomTape::~RandomTape() { thread_state().random_tape = outer_; }

RandomTape* RandomTape::replaying() {
  const auto serves = [](const RandomTape& tape) {
    return tape.mode_ == Mode::Replay || (tape.mode_ == Mode::Supply && tape.replayed_ < tape.draws_.size());
  };
  RandomTape* tape = thread_state().random_tape;
  while (tape != nullptr && !serves(*tape)) tape = tape->outer_;
  return tape;
}

RandomState next_draw() {
  RandomTape* const replay = RandomTape::replaying();
  RandomState draw;
  if (replay == nullptr) {
    draw = with_stream([](RandomState& stream) { return RandomState{stream.seed, stream.counter++}; });
  } else if (replay->replayed_ < replay->draws_.size()) {
    draw = replay->draws_[replay->replayed_++];
  } else {
    fail("checkpoint", "the recomputation runs more random ops than the forward call did");
  }
  for (RandomTape* tape = thread_state().random_tape; tape != replay; tape = tape->outer_) {
    if (tape->mode_ == RandomTape::Mode::Record) tape->draws_.push_back(draw);
  }
  return draw;
}

}  // namespace core
}  // namespace eagre
