// Defines elementwise ops. Include it last, after naming the file in `EAGRE_SIMD_SOURCE`.
//
// An op is a struct between `EAGRE_SIMD_BEGIN(eagre::ops)` and `EAGRE_SIMD_END`, derived from `Elementwise`,
// with:
//   kName
//   template <class V> V compute(V...)   on vectors of float32 and float64; and/or
//   template <class T> R element(T...)   on single numbers, for the other dtypes that its constraints admit
//   template <class Z> R on_complex(Z...)  on single complex numbers
//   kFloat32Loop                         for the rare op that does better with a whole loop of its own
//   kIsCheap                             for a common op that does too little to hide copies of bfloat16
//   tiles gradient(dy, x, y), or gradient(input, dy, a, b, ..., y); without one, the result needs no
//   gradient.
// The loops serve eager and fused runs alike. The one for float32 serves the 16-bit floats too.
#include <complex>
#include <concepts>
#include <utility>

// A file that is compiled in a batch has the whole batch repeated for each instruction set.
#ifdef EAGRE_SIMD_BATCH
#undef EAGRE_SIMD_SOURCE
#define EAGRE_SIMD_SOURCE EAGRE_SIMD_BATCH
#endif

#include "eagre/ops.hpp"
#include "kernels/simd/half_runs.hpp"
#include "kernels/simd/simd.hpp"
#include "ops/elementwise/elementwise.hpp"
// These follow `simd.hpp`, which chooses the instruction set.
#include "kernels/simd/vector_loop.hpp"
#include "kernels/simd/vector_math.hpp"

#ifndef EAGRE_ELEMENTWISE
/// The primitive of an op, with the loops that suit this CPU.
#define EAGRE_ELEMENTWISE(Op)                \
  ([]() -> const ::eagre::ir::Primitive& {   \
    using namespace ::eagre::ops;            \
    return EAGRE_SIMD_BEST(Op::primitive)(); \
  }())
#endif

#if defined(EAGRE_ELEMENTWISE_DEFINE) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_ELEMENTWISE_DEFINE
#undef EAGRE_ELEMENTWISE_DEFINE
#else
#define EAGRE_ELEMENTWISE_DEFINE
#endif

EAGRE_SIMD_BEGIN(eagre::ops)

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

// Integers wrap around, as in PyTorch, which signed arithmetic does not promise.
constexpr uint64_t wrapping(std::integral auto value) { return static_cast<uint64_t>(value); }

// The operators of `std::complex` call the C library to rescue infinities, which keeps a loop from being
// vectorised. These give PyTorch's results.
template <class Z>
Z times(Z a, Z b) {
  // GCC 12 fuses alternate sums and differences in vectors but not in a loop's tail, which would then round
  // differently.
  return {a.real() * b.real() + a.imag() * (0 - b.imag()), a.real() * b.imag() + a.imag() * b.real()};
}

// Smith's method, which squares nothing and so does not overflow.
template <class Z>
Z over(Z a, Z b) {
  const bool is_flat = std::abs(b.real()) >= std::abs(b.imag());
  const auto major = is_flat ? b.real() : b.imag();
  const auto minor = is_flat ? b.imag() : b.real();
  const auto first = is_flat ? a.real() : a.imag();
  const auto second = is_flat ? a.imag() : a.real();
  const auto ratio = minor / (minor == 0 ? 1 : major);
  const auto scale = major + minor * ratio;
  return {(first + second * ratio) / scale, (second + first * (0 - ratio)) / (is_flat ? scale : -scale)};
}

template <class Op>
class Elementwise {
 public:
  static const Primitive& primitive() {
    static constexpr ElementwiseTable kTable(
        Op::kName,
        {loop<bool>(), loop<uint8_t>(), loop<int32_t>(), loop<int64_t>(), half_loop<kFloat16>(),
         half_loop<kBFloat16>(), loop<float>(), loop<double>(), complex_loop<std::complex<float>>(),
         complex_loop<std::complex<double>>()},
        derivative());
    return kTable;
  }

  /// Applies the op from the rule of another in the same file.
  static Tensor of(std::initializer_list<Operand> operands) { return map(primitive(), operands); }

 private:
  template <class Result, class... Argument>
  static constexpr Dtype result_of(Result (* /*function*/)(Argument...)) {
    return dtype_of<Result>();
  }

  template <class T>
  static constexpr ElementwiseTable::Loop loop() {
    using kernels::HWY_NAMESPACE::loop_of;
    if constexpr (std::is_same_v<T, float> && requires { Op::kFloat32Loop; }) {
      return {Op::kFloat32Loop, kFloat32};
    } else if constexpr (std::is_floating_point_v<T> && requires { &Op::template compute<Vec<T>>; }) {
      return {loop_of<&Op::template compute<Vec<T>>>(), dtype_of<T>()};
    } else if constexpr (requires { &Op::template element<T>; }) {
      return {loop_of<&Op::template element<T>>(), result_of(&Op::template element<T>)};
    } else {
      return {};
    }
  }

  template <class Result, class... Argument>
  static constexpr kernels::WideLoop wide_loop(Result (* /*function*/)(Argument...)) {
    kernels::WideLoop wide{loop<float>().kernel, 0, 0, std::is_same_v<Result, bool>};
    ((wide.bool_inputs |= uint32_t{std::is_same_v<Argument, bool>} << wide.inputs++), ...);
    return wide;
  }

  template <Dtype Half>
  static void widening_loop(void* output, const void* const* inputs, int64_t count) {
    if constexpr (requires { &Op::template compute<Vec<float>>; }) {
      kernels::run_widened(wide_loop(&Op::template compute<Vec<float>>), Half, output, inputs, count);
    } else {
      kernels::run_widened(wide_loop(&Op::template element<double>), Half, output, inputs, count);
    }
  }

  template <Dtype Half>
  static constexpr ElementwiseTable::Loop half_loop() {
    constexpr Dtype kResult = loop<float>().result;
    constexpr bool kTakesFloats = kResult == kFloat32 || requires { &Op::template element<float>; };
    if constexpr (Half == kBFloat16 && requires { Op::kIsCheap; }) {
      return {kernels::HWY_NAMESPACE::bfloat16_loop_of<&Op::template compute<Vec<float>>>(), Half};
    } else if constexpr (kTakesFloats && (kResult == kFloat32 || kResult == kBool)) {
      return {&widening_loop<Half>, kResult == kBool ? kBool : Half};
    } else {
      return {};
    }
  }

  template <class Z>
  static constexpr ElementwiseTable::Loop complex_loop() {
    if constexpr (requires { &Op::template on_complex<Z>; }) {
      return {kernels::HWY_NAMESPACE::loop_of<&Op::template on_complex<Z>>(),
              result_of(&Op::template on_complex<Z>)};
    } else {
      return {};
    }
  }

  template <size_t... Index>
  [[gnu::cold]] static Tensor call_rule(size_t input, const Backward& backward) {
    if constexpr (sizeof...(Index) == 0) {
      return Op::gradient(backward.dy(), backward.inputs[0], backward.y());
    } else {
      return Op::gradient(input, backward.dy(), backward.inputs[Index]..., backward.y());
    }
  }

  static constexpr ElementwiseTable::Derivative derivative() {
    if constexpr (requires(Tensor t) { Op::gradient(t, t, t); }) {
      return &call_rule<>;
    } else if constexpr (requires(Tensor t) { Op::gradient(size_t{0}, t, t, t, t); }) {
      return &call_rule<0, 1>;
    } else if constexpr (requires(Tensor t) { Op::gradient(size_t{0}, t, t, t, t, t); }) {
      return &call_rule<0, 1, 2>;
    } else if constexpr (requires(Tensor t) { Op::gradient(size_t{0}, t, t, t, t, t, t); }) {
      return &call_rule<0, 1, 2, 3>;
    } else {
      static_assert(
          !requires { &Op::gradient; }, "gradient has none of the expected signatures");
      return nullptr;
    }
  }
};

/// A function of one input whose gradient is one primitive too, so that it takes one pass also where nothing
/// is fused. Instead of `gradient`, it has `kGradientName`, `V slope(V dy, V x)` and `Tensor curvature(x)`,
/// its second derivative.
template <class Op>
struct Activation : Elementwise<Op> {
  struct Gradient : Elementwise<Gradient> {
    static constexpr std::string_view kName = Op::kGradientName;
    template <class V>
    static V compute(V dy, V x) {
      return Op::slope(dy, x);
    }
    static Tensor gradient(size_t input, const Tensor& d, const Tensor& dy, const Tensor& x,
                           const Tensor& /*dx*/) {
      return input == 0 ? Gradient::of({d, x}) : d * dy * Op::curvature(x);
    }
  };

  static Tensor gradient(const Tensor& dy, const Tensor& x, const Tensor& /*y*/) {
    return Gradient::of({dy, x});
  }
};

EAGRE_SIMD_END

#endif
