// Counter-based random numbers. Each random op takes one draw from the stream, and block `i` of a draw is a
// pure function of the draw and `i`, so that values do not depend on how work is split.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "eagre/runtime.hpp"

namespace eagre::core {

/// Advances the stream, and returns the draw that the calling op now owns.
RandomState next_draw();

/// That of this thread's innermost `RandomStreamGuard`, or null.
const RandomState* own_stream();

/// Set while this thread traces code whose draws are taken later, or any number of times. The stream is
/// then not where that code would expect it, and can be neither set nor read.
inline constinit thread_local bool stream_lags = false;

inline constexpr uint32_t kPhiloxRounds = 10;
inline constexpr std::array<uint32_t, 2> kPhiloxFactors = {0xD2511F53U, 0xCD9E8D57U};
inline constexpr std::array<uint32_t, 2> kPhiloxKeySteps = {0x9E3779B9U, 0xBB67AE85U};

/// 128 random bits, by Philox 4x32-10 (Salmon et al., 2011).
constexpr std::array<uint32_t, 4> random_block(RandomState draw, uint64_t index) {
  const auto low = [](uint64_t word) { return static_cast<uint32_t>(word); };
  const auto high = [](uint64_t word) { return static_cast<uint32_t>(word >> 32U); };
  std::array<uint32_t, 4> words = {low(index), high(index), low(draw.counter), high(draw.counter)};
  for (uint32_t round = 0; round < kPhiloxRounds; ++round) {
    const uint64_t first = uint64_t{kPhiloxFactors[0]} * words[0];
    const uint64_t second = uint64_t{kPhiloxFactors[1]} * words[2];
    words = {high(second) ^ words[1] ^ (low(draw.seed) + round * kPhiloxKeySteps[0]), low(second),
             high(first) ^ words[3] ^ (high(draw.seed) + round * kPhiloxKeySteps[1]), low(first)};
  }
  return words;
}

/// While it lives, this thread's draws are noted in `draws`, or served from them again. Noting each draw,
/// rather than the stream's position, stays right when other threads draw in between.
class RandomTape {
 public:
  enum class Mode : uint8_t {
    Record,
    Replay,
    Supply,  ///< As `Replay`, but later draws are new ones.
  };

  RandomTape(std::vector<RandomState>& draws, Mode mode);
  RandomTape(const RandomTape&) = delete;
  RandomTape& operator=(const RandomTape&) = delete;
  ~RandomTape();

  /// The tape that serves this thread's draws, if one does.
  static RandomTape* replaying();

 private:
  friend RandomState next_draw();

  std::vector<RandomState>& draws_;
  Mode mode_;
  size_t replayed_ = 0;
  RandomTape* outer_;
};

}  // namespace eagre::core
