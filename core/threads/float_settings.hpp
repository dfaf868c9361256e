// A thread's rounding mode, and whether it flushes tiny numbers to zero.
#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace eagre::core {

/// Read from the control register where that is known, as `fegetenv` takes as long as a hand-over.
class FloatSettings {
 public:
  bool operator==(const FloatSettings&) const = default;

  static FloatSettings of_this_thread() {
    FloatSettings settings;
#if defined(__x86_64__)
    settings.bits_ = _mm_getcsr() & ~uint32_t{_MM_EXCEPT_MASK};
#elif defined(__aarch64__)
    asm volatile("mrs %0, fpcr" : "=r"(settings.bits_));
#else
    settings.bits_ = std::fegetround();
#endif
    return settings;
  }

  /// Gives them to the calling thread, and returns those that it had.
  FloatSettings install() const {
    const FloatSettings previous = of_this_thread();
    if (previous == *this) return previous;
#if defined(__x86_64__)
    _mm_setcsr(static_cast<uint32_t>(bits_));
#elif defined(__aarch64__)
    asm volatile("msr fpcr, %0" : : "r"(bits_));
#else
    std::fesetround(static_cast<int>(bits_));
#endif
    return previous;
  }

 private:
  uint64_t bits_ = 0;
};

}  // namespace eagre::core
