// One step of an elementwise loop.
#pragma once

#include <array>

#include "ir/primitive.hpp"

namespace eagre::kernels {

inline constexpr size_t kMaxOperands = 4;

/// What an instruction does, where that is so little that loads and stores would take most of its time.
enum class Arithmetic : uint8_t { None, Add, Subtract, Multiply, Divide, Negate };

/// Operands and results are registers: first the inputs, then the outputs, then the temporaries.
struct Instruction {
  void run(std::byte* const* registers, int64_t count) const {
    std::array<const void*, kMaxOperands> sources{};
    for (size_t i = 0; i < kMaxOperands; ++i) sources[i] = registers[operands[i]];
    kernel(registers[result], sources.data(), count);
  }

  ir::ElementKernel kernel = nullptr;
  std::array<uint16_t, kMaxOperands> operands{};
  uint16_t result = 0;
  Arithmetic arithmetic = Arithmetic::None;
};

}  // namespace eagre::kernels
