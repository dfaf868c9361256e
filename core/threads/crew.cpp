#include "core/threads/crew.hpp"

#include <tbb/global_control.h>

#include <algorithm>

#include "core/small_vector.hpp"
#include "core/threads/spin.hpp"

namespace eagre::core {

namespace {

// Spans the small ops between two loops of a step, and the wait for a slower share of a long one.
constexpr int kMostIdleSpins = 8;

}  // namespace

// Reading first keeps a thread that waits from taking the cache line away.
bool Crew::Seat::change(State from, State to) {
  return state.load(std::memory_order_relaxed) == from &&
         state.compare_exchange_strong(from, to, std::memory_order_acq_rel);
}

void Crew::Seat::take_offer() {
  if (change(State::Offered, State::Running)) {
    (*share)(index, count);
    state.store(State::Held, std::memory_order_release);
  } else if (change(State::Sent, State::Running)) {
    Errand& taken = *errand;
    taken.body_();
    state.store(State::Free, std::memory_order_release);
    taken.out_.fetch_sub(1, std::memory_order_release);
  }
}

// A worker that has had nothing to do for a while goes back to TBB.
void Crew::Seat::serve() {
  const auto has_offer = [this] {
    const State now = state.load(std::memory_order_relaxed);
    return now == State::Offered || now == State::Sent;
  };
  for (int idle_spins = 0; idle_spins < kMostIdleSpins;) {
    if (spin_until(has_offer)) {
      take_offer();
      idle_spins = 0;
    } else {
      ++idle_spins;
      std::this_thread::yield();
    }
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
    wait_until([&] { return seat->state.load(std::memory_order_acquire) == State::Held; });
    seat->state.store(State::Free, std::memory_order_release);
  }
}

void Crew::send(Errand& errand) {
  const auto seat =
      std::ranges::find_if(seats_, [](Seat& other) { return other.change(State::Free, State::Held); });
  if (seat == seats_.end()) return;
  errand.out_.fetch_add(1, std::memory_order_relaxed);
  seat->errand = &errand;
  seat->state.store(State::Sent, std::memory_order_release);
  if (!seat->has_worker.load(std::memory_order_relaxed)) call_worker(*seat);
}

void Crew::recall(Errand& errand) {
  wait_until([&] {
    for (auto seat = seats_.begin(); seat != seats_.end() && errand.out() > 0; ++seat) {
      if (!seat->change(State::Sent, State::Held)) continue;
      const bool is_ours = seat->errand == &errand;
      seat->state.store(is_ours ? State::Free : State::Sent, std::memory_order_release);
      if (is_ours) errand.out_.fetch_sub(1, std::memory_order_relaxed);
    }
    return errand.out() == 0;
  });
}

}  // namespace eagre::core
