#include "kernels/fused/strip_program.hpp"

#include <algorithm>
#include <utility>

#include "core/dispatch.hpp"
#include "core/memory/allocator.hpp"

#define EAGRE_SIMD_SOURCE "kernels/fused/strip_program.cpp"
#include "kernels/simd/simd.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

using Step = StripProgram::Step;
using ArithmeticForms =
    std::make_integer_sequence<int, static_cast<int>(Arithmetic::Negate) * Step::kFormsOfOne>;

// All of AVX2's registers. The other operand is read from memory by the operation itself.
constexpr int64_t kStripVectors = 16;

template <class T>
constexpr int64_t strip_length() {
  return kStripVectors * Vec<T>::kLanes;
}

// The processor does not foresee reads that come in runs as short as a strip.
template <class T>
HWY_INLINE void fetch_ahead(const std::byte* strip) {
  constexpr int64_t kBytes = strip_length<T>() * sizeof(T);
  for (int64_t line = 0; line < kBytes; line += core::kAlignment) __builtin_prefetch(strip + kBytes + line);
}

template <Arithmetic Operation, class T>
HWY_INLINE Vec<T> combine(Vec<T> held, const T* other) {
  if constexpr (Operation == Arithmetic::Add) return held + Vec<T>::load(other);
  if constexpr (Operation == Arithmetic::Subtract) return held - Vec<T>::load(other);
  if constexpr (Operation == Arithmetic::Multiply) return held * Vec<T>::load(other);
  if constexpr (Operation == Arithmetic::Divide) return held / Vec<T>::load(other);
  return -held;
}

// The strip in the processor's registers. Each kind of step has code of its own that finishes one vector
// before it starts the next, since loads and stores then overlap.
template <class T>
struct Held {
  using V = Vec<T>;

  // Compilers make a table of jumps of this.
  template <int... Form>
  HWY_INLINE void run(const Step& step, std::byte* const* registers,
                      std::integer_sequence<int, Form...> /*all*/) {
    const int form = step.form;
    const bool is_arithmetic =
        ((form == Form + Step::kFormsOfOne &&
          (run<static_cast<Arithmetic>(Form / Step::kFormsOfOne + 1), (Form & Step::kLoads) != 0,
               (Form & Step::kStores) != 0>(step.instruction, registers),
           true)) ||
         ...);
    if (is_arithmetic) return;
    step.instruction.run(registers, strip_length<T>());
    // Nothing is held across a call, which the compiler cannot know.
    clear();
  }

  template <Arithmetic Operation, bool Loads, bool Stores>
  HWY_INLINE void run(const Instruction& instruction, std::byte* const* registers) {
    const T* first = reinterpret_cast<const T*>(registers[instruction.operands[0]]);
    const T* other = reinterpret_cast<const T*>(registers[instruction.operands[1]]);
    T* result = reinterpret_cast<T*>(registers[instruction.result]);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kStripVectors; ++i) {
      if constexpr (Loads) vectors[i] = V::load(first + i * V::kLanes);
      vectors[i] = combine<Operation>(vectors[i], other + i * V::kLanes);
      if constexpr (Stores) vectors[i].store(result + i * V::kLanes);
    }
  }

  HWY_INLINE void clear() {
#pragma GCC unroll 16
    for (V& vector : vectors) vector = V::splat(0);
  }

  V vectors[kStripVectors];
};

template <class T>
void run_strips(ArrayRef<Step> steps, StripProgram::Position position, int64_t strips) {
  const auto [registers, advances, distant] = position;
  // All at once, the fetches would wait for each other.
  const size_t steps_per_fetch = (steps.size() + distant.size()) / (distant.size() + 1);
  for (; strips > 0; --strips) {
    Held<T> held;
    held.clear();
    const Step* step = steps.begin();
    for (size_t fetched = 0; fetched <= distant.size(); ++fetched) {
      if (fetched < distant.size()) fetch_ahead<T>(registers[distant[fetched]]);
      for (const Step* end = step + std::min<size_t>(steps_per_fetch, steps.end() - step); step != end;
           ++step)
        held.run(*step, registers.data(), ArithmeticForms());
    }
    for (size_t i = 0; i < registers.size(); ++i) registers[i] += advances[i];
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

StripProgram::StripProgram(ArrayRef<Instruction> instructions, Dtype dtype, size_t first_temporary)
    : dtype_(dtype),
      length_(
          core::visit_float("loop", dtype, []<class T>() { return EAGRE_SIMD_BEST(strip_length<T>)(); })) {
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
    const bool loads = !is_held(operands[0]);
    for (const uint16_t operand : std::span(operands).subspan(loads ? 0 : 1)) {
      if (operand >= first_temporary) steps_[writers[operand]].form |= Step::kStores;
    }
    const int form = static_cast<int>(instruction.arithmetic) * Step::kFormsOfOne +
                     (loads ? Step::kLoads : 0) + (instruction.result < first_temporary ? Step::kStores : 0);
    writers.resize(std::max<size_t>(writers.size(), instruction.result + 1));
    writers[instruction.result] = steps_.size();
    steps_.push_back({instruction, static_cast<uint8_t>(form)});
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
