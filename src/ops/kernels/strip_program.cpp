#include "ops/kernels/strip_program.hpp"

#include <algorithm>
#include <utility>

#include "core/allocator.hpp"
#include "core/dispatch.hpp"

#define EAGRE_SIMD_SOURCE "ops/kernels/strip_program.cpp"
#include "ops/kernels/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// All of AVX2's registers. The other operand is read from memory by the operation itself.
constexpr size_t kStripVectors = 16;

template <class T>
constexpr int64_t strip_length() {
  return kStripVectors * Vec<T>::kLanes;
}

// The processor does not foresee reads that come in runs as short as a strip.
template <class T>
HWY_INLINE void fetch_ahead(const std::byte* strip) {
  constexpr int64_t kBytes = strip_length<T>() * sizeof(T);
  for (int64_t line = 0; line < kBytes; line += core::kAlignment)
    __builtin_prefetch(strip + kBytes + line);
}

// Runs one strip. `I` counts its vectors.
template <class T, size_t... I>
HWY_INLINE void run_strip(ArrayRef<StripProgram::Step> steps, std::byte* const* registers,
                          ArrayRef<uint16_t> distant, std::index_sequence<I...> /*vectors*/) {
  using V = Vec<T>;
  using enum Arithmetic;
  V held[kStripVectors]{};
  const uint16_t* unfetched = distant.begin();
  for (const StripProgram::Step& step : steps) {
    // All at once, the fetches would wait for each other.
    if (unfetched != distant.end()) fetch_ahead<T>(registers[*unfetched++]);
    if (step.instruction.arithmetic == None) {
      step.instruction.run(registers, strip_length<T>());
      // Nothing is held across a call, which the compiler cannot know.
      ((held[I] = V::splat(0)), ...);
      continue;
    }
    if (step.loads) {
      const T* first = reinterpret_cast<const T*>(registers[step.instruction.operands[0]]);
      ((held[I] = V::load(first + I * V::kLanes)), ...);
    }
    const T* other = reinterpret_cast<const T*>(registers[step.instruction.operands[1]]);
    switch (step.instruction.arithmetic) {
      case Add: ((held[I] = held[I] + V::load(other + I * V::kLanes)), ...); break;
      case Subtract: ((held[I] = held[I] - V::load(other + I * V::kLanes)), ...); break;
      case Multiply: ((held[I] = held[I] * V::load(other + I * V::kLanes)), ...); break;
      case Divide: ((held[I] = held[I] / V::load(other + I * V::kLanes)), ...); break;
      default: ((held[I] = -held[I]), ...);
    }
    if (step.stores) {
      T* result = reinterpret_cast<T*>(registers[step.instruction.result]);
      (held[I].store(result + I * V::kLanes), ...);
    }
  }
}

template <class T>
void run_strips(ArrayRef<StripProgram::Step> steps, StripProgram::Position position, int64_t strips) {
  const auto [registers, advances, distant] = position;
  for (; strips > 0; --strips) {
    run_strip<T>(steps, registers.data(), distant, std::make_index_sequence<kStripVectors>());
    for (size_t i = 0; i < registers.size(); ++i) registers[i] += advances[i];
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

StripProgram::StripProgram(ArrayRef<Instruction> instructions, Dtype dtype, size_t first_temporary)
    : dtype_(dtype), length_(core::visit_float("loop", dtype, []<class T>() {
        return EAGRE_SIMD_BEST(strip_length<T>)();
      })) {
  // The step that last wrote each temporary, whose store is needed once another loads it.
  std::vector<size_t> writers;
  for (Instruction instruction : instructions) {
    using enum Arithmetic;
    const auto is_held = [&](uint16_t operand) {
      return instruction.arithmetic != None && !steps_.empty() &&
             steps_.back().instruction.arithmetic != None && steps_.back().instruction.result == operand;
    };
    auto& operands = instruction.operands;
    if ((instruction.arithmetic == Add || instruction.arithmetic == Multiply) && is_held(operands[1]))
      std::swap(operands[0], operands[1]);
    const Step step{instruction, !is_held(operands[0]), instruction.result < first_temporary};
    for (const uint16_t operand : std::span(operands).subspan(step.loads ? 0 : 1)) {
      if (operand >= first_temporary) steps_[writers[operand]].stores = true;
    }
    writers.resize(std::max<size_t>(writers.size(), instruction.result + 1));
    writers[instruction.result] = steps_.size();
    steps_.push_back(step);
  }
}

bool StripProgram::suits(ArrayRef<Instruction> instructions) {
  return 2 * std::ranges::count(instructions, Arithmetic::None, &Instruction::arithmetic) <=
         std::ssize(instructions);
}

void StripProgram::run(const Position& position, int64_t count) const {
  core::visit_float("loop", dtype_, [&]<class T>() {
    EAGRE_SIMD_BEST(run_strips<T>)(steps_, position, count / length_);
  });
  if (const int64_t rest = count % length_) {
    for (const Step& step : steps_) step.instruction.run(position.registers.data(), rest);
  }
}

}  // namespace eagre::kernels
#endif
