// Waits that are too short to repay a sleep.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

namespace eagre::core {

/// After this long, a thread that waits offers its core to others.
inline constexpr std::chrono::microseconds kLongestSpin{100};

/// Returns false if `is_ready` has not held within `kLongestSpin`.
template <class Condition>
bool spin_until(const Condition& is_ready) {
  if (is_ready()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kLongestSpin;
  do {
    for (int turn = 0; turn < 32; ++turn) {
      if (is_ready()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

/// For what another thread is at work on. That thread may need this core.
template <class Condition>
void wait_until(const Condition& is_ready) {
  if (spin_until(is_ready)) return;
  while (!is_ready()) std::this_thread::yield();
}

/// For sections of a few instructions.
class SpinMutex {
 public:
  void lock() {
    while (is_locked_.exchange(true, std::memory_order_acquire))
      [[unlikely]] wait_until([this] { return !is_locked_.load(std::memory_order_relaxed); });
  }
  void unlock() { is_locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> is_locked_ = false;
};

}  // namespace eagre::core
