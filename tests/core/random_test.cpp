#include "core/random.hpp"

#include "support/catch.hpp"

using namespace eagre;
using namespace eagre::core;

// The known answers that come with Random123, the reference implementation by D. E. Shaw Research.
TEST_CASE("random blocks are those of Philox 4x32-10") {
  using Block = std::array<uint32_t, 4>;
  CHECK(random_block({}, 0) == Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(random_block({.seed = 0x299f31d0a4093822, .counter = 0x0370734413198a2e}, 0x85a308d3243f6a88) ==
        Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("a tape repeats its draws without moving the stream") {
  manual_seed(7);
  std::vector<RandomState> draws;
  {
    const RandomTape tape(draws, RandomTape::Mode::Record);
    CHECK(next_draw() == RandomState{7, 0});
  }
  CHECK(next_draw() == RandomState{7, 1});
  const RandomTape tape(draws, RandomTape::Mode::Replay);
  CHECK(next_draw() == RandomState{7, 0});
  CHECK(get_rng_state() == RandomState{7, 2});
  CHECK_THROWS_WITH(next_draw(), ContainsSubstring("more random ops"));
}
