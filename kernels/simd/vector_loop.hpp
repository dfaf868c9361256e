// Turns a function of single vectors or single numbers into an `ElementKernel`. Include it after `simd.hpp`.
#if defined(EAGRE_SIMD_LOOP) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_LOOP
#undef EAGRE_SIMD_LOOP
#else
#define EAGRE_SIMD_LOOP
#endif

#include "kernels/simd/vector_half.hpp"

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

// The tail runs through the same vector code, so an element's result does not depend on where it lies.
template <auto Function, class T, size_t... Index>
[[gnu::flatten]] void vector_loop(void* output, const void* const* inputs, int64_t count) {
  using V = Vec<T>;
  const T* const sources[] = {static_cast<const T*>(inputs[Index])...};
  T* const destination = static_cast<T*>(output);
  // With one vector a turn, counting would take as long as a simple op. The two come from the two halves,
  // because the processor fetches only so far ahead in each run of memory.
  const int64_t half = count / (2 * V::kLanes) * V::kLanes;
  for (int64_t i = 0; i < half; i += V::kLanes) {
    const V first = Function(V::load(sources[Index] + i)...);
    const V second = Function(V::load(sources[Index] + half + i)...);
    first.store(destination + i);
    second.store(destination + half + i);
  }
  for (int64_t i = 2 * half; i < count; i += V::kLanes) {
    const int64_t rest = count - i;
    const bool is_whole = rest >= V::kLanes;
    const V last = Function((is_whole ? V::load(sources[Index] + i) : V::load(sources[Index] + i, rest))...);
    is_whole ? last.store(destination + i) : last.store(destination + i, rest);
  }
}

template <auto Function, size_t... Index>
[[gnu::flatten]] void bfloat16_loop(void* output, const void* const* inputs, int64_t count) {
  constexpr int64_t kLanes = Vec<float>::kLanes;
  const core::BFloat16* const sources[] = {static_cast<const core::BFloat16*>(inputs[Index])...};
  auto* const destination = static_cast<core::BFloat16*>(output);
  int64_t i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    const Pairs operands[] = {Pairs::load(sources[Index] + i)...};
    Pairs{Function(operands[Index].even...), Function(operands[Index].odd...)}.store(destination + i);
  }
  for (; i < count; i += kLanes) {
    const int64_t rest = count - i < kLanes ? count - i : kLanes;
    store_rounded(Function(load_wide(sources[Index] + i, rest)...), destination + i, rest);
  }
}

// bool is read as a byte, which the compiler vectorises more willingly.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <auto Function, class Result, class... Argument>
struct PlainLoop {
  template <size_t... Index>
  static void run(void* output, const void* const* inputs, int64_t count) {
    const void* const sources[] = {inputs[Index]...};
    auto* const destination = static_cast<Stored<Result>*>(output);
    // An output is either apart from an input or the very same memory, so no iteration depends on another.
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int64_t i = 0; i < count; ++i) {
      destination[i] =
          Function(static_cast<Argument>(static_cast<const Stored<Argument>*>(sources[Index])[i])...);
    }
  }
};

template <auto Function, class T, class... Argument, size_t... Index>
constexpr ir::ElementKernel loop_for(Vec<T> (* /*function*/)(Argument...),
                                     std::index_sequence<Index...> /*inputs*/) {
  return &vector_loop<Function, T, Index...>;
}

template <auto Function, class Result, class... Argument, size_t... Index>
constexpr ir::ElementKernel loop_for(Result (* /*function*/)(Argument...),
                                     std::index_sequence<Index...> /*inputs*/) {
  return &PlainLoop<Function, Result, Argument...>::template run<Index...>;
}

template <class Result, class... Argument>
constexpr size_t arity_of(Result (* /*function*/)(Argument...)) {
  return sizeof...(Argument);
}

template <auto Function>
constexpr ir::ElementKernel loop_of() {
  return loop_for<Function>(Function, std::make_index_sequence<arity_of(Function)>());
}

/// For a function of float vectors, a loop over bfloat16 that widens and rounds in registers.
template <auto Function>
constexpr ir::ElementKernel bfloat16_loop_of() {
  return []<size_t... Index>(std::index_sequence<Index...>)->ir::ElementKernel {
    return &bfloat16_loop<Function, Index...>;
  }
  (std::make_index_sequence<arity_of(Function)>());
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
