// Hands the shares of a loop, and errands, to the workers of a TBB arena.
//
// Spawning and stealing a TBB task takes about two microseconds, which is most of what a small product gains
// from a second core. So a worker that has come stays at its *seat* for a while, and takes further shares
// straight from there. Share `i` goes to the same seat each time, whose cache still holds its part of a
// weight.
#pragma once

#include <tbb/task_arena.h>

#include <atomic>
#include <vector>

#include "core/function_ref.hpp"

namespace eagre::core {

class Crew {
 public:
  /// Share `index` of `count`. It must not throw.
  using Share = FunctionRef<void(int index, int count)>;

  /// Work for one or more workers while their sender does something else. It must not throw.
  class Errand {
   public:
    explicit Errand(FunctionRef<void()> body) : body_(body) {}
    /// How many seats it has been sent to, and has not yet left.
    int out() const { return out_.load(std::memory_order_acquire); }

   private:
    friend class Crew;

    FunctionRef<void()> body_;
    std::atomic<int> out_ = 0;
  };

  /// `size` counts the calling thread. No worker starts before the first `run`.
  explicit Crew(int size) : arena_(size), seats_(size - 1) {}

  /// Divides the work among the caller and the seats that no other caller holds, in at most `most_shares`.
  /// The caller runs any share that no worker has come for, so it never waits for one to wake.
  void run(int most_shares, Share share);

  /// Offers `errand` to one more seat, if one is free.
  void send(Errand& errand);
  /// Withdraws `errand` where it has not begun, and waits for it elsewhere.
  void recall(Errand& errand);

 private:
  enum class State : uint8_t { Free, Held, Offered, Sent, Running };

  struct alignas(128) Seat {
    std::atomic<State> state = State::Free;
    std::atomic<bool> has_worker = false;
    const Share* share = nullptr;
    int index = 0, count = 0;
    Errand* errand = nullptr;

    bool change(State from, State to);
    void take_offer();
    void serve();
  };

  void call_worker(Seat& seat);

  tbb::task_arena arena_;
  std::vector<Seat> seats_;
};

/// The crew for the present number of threads.
Crew& current_crew();

}  // namespace eagre::core
