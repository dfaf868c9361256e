// Runs a chain of instructions on a few vectors at a time, a strip, which stays in the processor's registers
// from one arithmetic instruction to the next. Every input is then read at a steady pace, so that waiting for
// memory overlaps with computing.
#pragma once

#include <span>
#include <vector>

#include "kernels/fused/instruction.hpp"

namespace eagre::kernels {

class StripProgram {
 public:
  /// Arithmetic takes the strip that is held as its first operand, and leaves its result there.
  struct Step {
    static constexpr uint8_t kLoads = 1;   ///< The first operand is not held yet.
    static constexpr uint8_t kStores = 2;  ///< The result is needed for more than the next step.
    static constexpr uint8_t kFormsOfOne = 4;

    Instruction instruction;
    /// Its arithmetic times `kFormsOfOne`, plus its flags. One jump then leads to its code.
    uint8_t form;
  };

  /// Where a run stands.
  struct Position {
    std::span<std::byte*> registers;
    /// How many bytes each register moves from one strip to the next.
    const int64_t* advances;
    /// The registers that come from beyond the caches, and are fetched ahead.
    ArrayRef<uint16_t> distant;
  };

  /// The arithmetic among `instructions` is all in `dtype`. Registers from `first_temporary` on are dead
  /// after the last instruction.
  StripProgram(ArrayRef<Instruction> instructions, Dtype dtype, size_t first_temporary);

  /// Whether there is enough arithmetic to repay calling the other kernels for so few elements.
  static bool suits(ArrayRef<Instruction> instructions);

  /// The elements in a strip.
  int64_t length() const { return length_; }
  size_t bytes() const { return steps_.size() * sizeof(Step); }

  /// Runs `count` elements, and moves the registers past the whole strips among them.
  void run(const Position& position, int64_t count) const;

 private:
  std::vector<Step> steps_;
  Dtype dtype_;
  int64_t length_;
};

}  // namespace eagre::kernels
