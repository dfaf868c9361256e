// Defines elementwise ops. Include it last, after naming the file in `EAGRE_SIMD_SOURCE`.
//
// An op is a struct between `EAGRE_SIMD_BEGIN(eagre::ops)` and `EAGRE_SIMD_END`, derived from `Elementwise`,
// with:
//   kName
//   template <class V> V compute(V...)   on vectors of float32 and float64; and/or
//   template <class T> R element(T...)   on single numbers, for the other dtypes that its constraints admit
//   gradient(dy, x, y), or gradient(input, dy, a, b[, c], y); without one, the result needs no gradient.
// The loops serve eager and fused runs alike.
#include <concepts>
#include <utility>

#include "eagre/ops.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/kernels/simd.hpp"
// These follow `simd.hpp`, which chooses the instruction set.
#include "ops/kernels/simd_loop.hpp"
#include "ops/kernels/simd_math.hpp"

#ifndef EAGRE_ELEMENTWISE
/// The primitive of an op, with the loops that suit this CPU.
#define EAGRE_ELEMENTWISE(Op) (EAGRE_SIMD_BEST(Op::primitive)())
#endif

#if defined(EAGRE_ELEMENTWISE_DEFINE) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_ELEMENTWISE_DEFINE
#undef EAGRE_ELEMENTWISE_DEFINE
#else
#define EAGRE_ELEMENTWISE_DEFINE
#endif

EAGRE_SIMD_BEGIN(eagre::ops)

template <class Op>
class Elementwise {
 public:
  static const Primitive& primitive() {
    static constexpr ElementwiseTable kTable(Op::kName,
                                             {loop<bool>(),
                                              loop<uint8_t>(),
                                              loop<int32_t>(),
                                              loop<int64_t>(),
                                              {},
                                              {},
                                              loop<float>(),
                                              loop<double>()},
                                             derivative());
    return kTable;
  }

 private:
  template <class Result, class... Argument>
  static constexpr bool yields_bool(Result (* /*function*/)(Argument...)) {
    return std::is_same_v<Result, bool>;
  }

  template <class T>
  static constexpr ElementwiseTable::Loop loop() {
    using kernels::HWY_NAMESPACE::loop_of;
    if constexpr (std::is_floating_point_v<T> && requires { &Op::template compute<Vec<T>>; }) {
      return {loop_of<&Op::template compute<Vec<T>>>()};
    } else if constexpr (requires { &Op::template element<T>; }) {
      return {loop_of<&Op::template element<T>>(), yields_bool(&Op::template element<T>)};
    } else {
      return {};
    }
  }

  template <size_t... Index>
  static Tensor call_rule(size_t input, const Backward& backward) {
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
    } else {
      static_assert(
          !requires { &Op::gradient; }, "gradient has none of the expected signatures");
      return nullptr;
    }
  }
};

EAGRE_SIMD_END

#endif
