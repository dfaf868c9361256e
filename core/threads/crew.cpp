#include "core/threads/crew.hpp"

#include <tbb/global_control.h>

#include <chrono>
#include <thread>

#include "core/small_vector.hpp"

namespace eagre::core {
namespace {

// Spans the small ops between two loops of a training step. After that the worker goes back to TBB.
constexpr std::chrono::microseconds kLongestIdle{100};

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Returns false if `is_ready` has not held within `kLongestIdle`.
template <class Condition>
bool spin_until(const Condition& is_ready) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestIdle;
  do {
    for (int turn = 0; turn < 32; ++turn) {
      if (is_ready()) return true;
      relax();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

// Reading first keeps a thread that waits from taking the cache line away.
bool Crew::Seat::change(State from, State to) {
  return state.load(std::memory_order_relaxed) == from &&
         state.compare_exchange_strong(from, to, std::memory_order_acq_rel);
}

void Crew::Seat::serve() {
  while (spin_until([&] { return change(State::Offered, State::Running); })) {
    (*share)(index, count);
    state.store(State::Held, std::memory_order_release);
  }
  has_worker.store(false, std::memory_order_relaxed);
}

void Crew::call_worker(Seat& seat) {
  // An enqueued task would get a worker even where the host program allows none.
  if (tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism) == 1) return;
  seat.has_worker.store(true, std::memory_order_relaxed);
  try {
    arena_.enqueue([&seat] { seat.serve(); });
  } catch (const std::exception&) {
    // Without memory or threads, the caller does the work.
    seat.has_worker.store(false, std::memory_order_relaxed);
  }
}

void Crew::run(int most_shares, Share share) {
  SmallVector<Seat*, 16> held;
  held.reserve(std::min<size_t>(most_shares, seats_.size()));
  for (auto seat = seats_.begin(); seat != seats_.end() && std::ssize(held) + 1 < most_shares; ++seat) {
    if (seat->change(State::Free, State::Held)) held.push_back(&*seat);
  }
  const int count = static_cast<int>(held.size()) + 1;
  for (int index = 1; index < count; ++index) {
    Seat& seat = *held[index - 1];
    std::tie(seat.share, seat.index, seat.count) = std::tuple(&share, index, count);
    seat.state.store(State::Offered, std::memory_order_release);
    if (!seat.has_worker.load(std::memory_order_relaxed)) call_worker(seat);
  }
  share(0, count);
  for (Seat* seat : held) {
    if (seat->change(State::Offered, State::Held)) share(seat->index, count);
  }
  for (Seat* seat : held) {
    const auto is_done = [&] { return seat->state.load(std::memory_order_acquire) == State::Held; };
    if (!spin_until(is_done)) {
      while (!is_done()) std::this_thread::yield();
    }
    seat->state.store(State::Free, std::memory_order_release);
  }
}

}  // namespace eagre::core
