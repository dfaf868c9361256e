#include "kernels/reduce/fold_loops.hpp"

#include <cmath>

#include "core/dispatch.hpp"

#define EAGRE_SIMD_SOURCE "kernels/reduce/fold_loops.cpp"
#include "kernels/simd/simd.hpp"
#include "kernels/simd/vector_half.hpp"

EAGRE_SIMD_BEGIN(eagre::kernels)

// A fold has a neutral value, a way to `join` two results, to `take` in one more term, and to join the
// `lanes` of a vector. The first two work on vectors of floats and on single integers.
struct Adding {
  static constexpr double kNeutral = 0;
  template <class V>
  static V join(V a, V b) {
    return a + b;
  }
  template <class V>
  static V take(V result, V term) {
    return result + term;
  }
  template <class T>
  static T lanes(Vec<T> x) {
    return sum_of_lanes(x);
  }
};

struct AddingSquares : Adding {
  template <class V>
  static V take(V result, V term) {
    return multiply_add(term, term, result);
  }
};

// A subnormal product has lost digits that later factors could make count. As zero, it shows in the result.
struct Multiplying {
  static constexpr double kNeutral = 1;
  template <class V>
  static V join(V a, V b) {
    if constexpr (std::is_integral_v<V>) {
      return a * b;
    } else {
      return choose(abs(a * b) < std::numeric_limits<typename V::Element>::min(), 0, a * b);
    }
  }
  template <class V>
  static V take(V result, V term) {
    return join(result, term);
  }
  template <class T>
  static T lanes(Vec<T> x) {
    T factors[Vec<T>::kLanes];
    x.store(factors);
    T product = 1;
    for (const T factor : factors) {
      product *= factor;
      if (std::abs(product) < std::numeric_limits<T>::min()) return 0;
    }
    return product;
  }
};

template <bool Largest>
struct Choosing {
  static constexpr double kNeutral = (Largest ? -1 : 1) * std::numeric_limits<double>::infinity();
  template <class V>
  static V join(V a, V b) {
    if constexpr (std::is_integral_v<V>) {
      return (Largest ? a < b : b < a) ? b : a;
    } else {
      return choose(is_nan(b), b, Largest ? at_least(a, b) : at_most(a, b));
    }
  }
  template <class V>
  static V take(V result, V term) {
    return join(result, term);
  }
  template <class T>
  static T lanes(Vec<T> x) {
    if (any_lane(is_nan(x))) return std::numeric_limits<T>::quiet_NaN();
    return Largest ? largest_lane(x) : -largest_lane(-x);
  }
};

template <class Op, class S>
struct FloatLoops {
  using T = core::Wide<S>;
  using V = Vec<T>;

  // Four results in flight hide the latency of each step. Without lanes to share the terms, it takes more
  // to keep the rounding errors as small.
  static constexpr int64_t kParts = V::kLanes == 1 ? 16 : 4;

  template <int64_t Count>
  static HWY_INLINE V joined(const V* parts) {
    if constexpr (Count == 1) {
      return *parts;
    } else {
      return Op::join(joined<Count / 2>(parts), joined<Count / 2>(parts + Count / 2));
    }
  }

  template <int64_t Width>
  static void runs(void* results, const void* source, int64_t count, int64_t items) {
    const int64_t length = items * Width;
    const V neutral = V::splat(Op::kNeutral);
    const Mask<T> tail = first_lanes<T>(length % V::kLanes);
    for (int64_t run = 0; run < count; ++run) {
      const S* values = static_cast<const S*>(source) + run * length;
      V parts[kParts];
      for (V& part : parts) part = neutral;
      int64_t i = 0;
      for (; i + kParts * V::kLanes <= length; i += kParts * V::kLanes) {
        for (int64_t k = 0; k < kParts; ++k)
          parts[k] = Op::take(parts[k], load_wide(values + i + k * V::kLanes));
      }
      V result = i == 0 ? neutral : joined<kParts>(parts);
      for (; i + V::kLanes <= length; i += V::kLanes) result = Op::take(result, load_wide(values + i));
      if (i < length) result = Op::take(result, choose(tail, load_wide(values + i, length - i), neutral));
      T* const place = static_cast<T*>(results) + run * Width;
      if constexpr (Width == 1) {
        *place = Op::lanes(result);
      } else {
        place[0] = Op::lanes(V{hn::OddEven(neutral.raw, result.raw)});
        place[1] = Op::lanes(V{hn::OddEven(result.raw, neutral.raw)});
      }
    }
  }

  // Several rows at a time save most loads and stores of the results.
  template <int64_t Rows>
  static void take_rows(T* results, const S* values, int64_t stride, int64_t columns) {
    for (int64_t i = 0; i < columns; i += V::kLanes) {
      V result = V::load(results + i);
      for (int64_t k = 0; k < Rows; ++k) result = Op::take(result, load_wide(values + k * stride + i));
      result.store(results + i);
    }
  }

  static void columns(void* destination, const void* source, int64_t rows, int64_t stride, int64_t columns) {
    T* results = static_cast<T*>(destination);
    const S* values = static_cast<const S*>(source);
    const int64_t rest = columns % V::kLanes;
    const int64_t whole = columns - rest;
    for (int64_t i = 0; i < whole; i += V::kLanes) V::splat(Op::kNeutral).store(results + i);
    int64_t row = 0;
    for (; row + 4 <= rows; row += 4) take_rows<4>(results, values + row * stride, stride, whole);
    for (; row < rows; ++row) take_rows<1>(results, values + row * stride, stride, whole);
    if (rest == 0) return;
    V result = V::splat(Op::kNeutral);
    for (row = 0; row < rows; ++row)
      result = Op::take(result, load_wide(values + row * stride + whole, rest));
    result.store(results + whole, rest);
  }
};

// The order does not matter for integers, so the compiler vectorises these by itself.
template <class Op, class T>
struct IntegerLoops {
  static void runs(void* results, const void* source, int64_t count, int64_t length) {
    for (int64_t run = 0; run < count; ++run) {
      const T* values = static_cast<const T*>(source) + run * length;
      T result = values[0];
      for (int64_t i = 1; i < length; ++i) result = Op::join(result, values[i]);
      static_cast<T*>(results)[run] = result;
    }
  }

  static void columns(void* __restrict destination, const void* __restrict source, int64_t rows,
                      int64_t stride, int64_t columns) {
    T* results = static_cast<T*>(destination);
    const T* values = static_cast<const T*>(source);
    std::memcpy(results, values, columns * sizeof(T));
    for (int64_t row = 1; row < rows; ++row) {
      for (int64_t i = 0; i < columns; ++i) results[i] = Op::join(results[i], values[row * stride + i]);
    }
  }
};

template <class Op, class T>
FoldLoops loops_of() {
  if constexpr (!std::is_integral_v<T>) {
    using Loops = FloatLoops<Op, T>;
    FoldLoops loops{&Loops::template runs<1>, &Loops::columns};
    if constexpr (std::is_same_v<Op, Adding> && Loops::V::kLanes > 1)
      loops.runs_of_pairs = &Loops::template runs<2>;
    return loops;
  } else {
    return {&IntegerLoops<Op, T>::runs, &IntegerLoops<Op, T>::columns};
  }
}

FoldLoops choose_loops(Fold fold, Dtype dtype) {
  if (fold == Fold::Largest || fold == Fold::Smallest) {
    return core::visit_number(fold == Fold::Largest ? "max" : "min", dtype, [fold]<class T>() {
      return fold == Fold::Largest ? loops_of<Choosing<true>, T>() : loops_of<Choosing<false>, T>();
    });
  }
  if (dtype == kBFloat16 && fold == Fold::Sum) return loops_of<Adding, core::BFloat16>();
  // Unsigned, so that overflow wraps around.
  if (dtype == kInt64)
    return fold == Fold::Product ? loops_of<Multiplying, uint64_t>() : loops_of<Adding, uint64_t>();
  return core::visit_float(fold == Fold::Product ? "prod" : "sum", dtype, [fold]<class T>() {
    if (fold == Fold::Product) return loops_of<Multiplying, T>();
    return fold == Fold::Sum ? loops_of<Adding, T>() : loops_of<AddingSquares, T>();
  });
}

template <class T>
int64_t locate_in_run(T wanted, const T* values, int64_t length) {
  int64_t i = 0;
  if constexpr (std::is_floating_point_v<T>) {
    using V = Vec<T>;
    for (;; i += V::kLanes) {
      const V x = i + V::kLanes <= length ? V::load(values + i) : V::load(values + i, length - i);
      const int64_t lane = hn::FindFirstTrue(typename V::Tag(), ((x == wanted) | is_nan(x)).raw);
      if (lane >= 0) return i + lane;
    }
  }
  while (values[i] != wanted) ++i;
  return i;
}

template <class T>
void locate(int64_t* __restrict found, const void* extremes, const void* source, int64_t rows, int64_t stride,
            int64_t columns) {
  const T* wanted = static_cast<const T*>(extremes);
  const T* values = static_cast<const T*>(source);
  if (stride == 1) {
    *found = locate_in_run(*wanted, values, rows);
    return;
  }
  for (int64_t i = 0; i < columns; ++i) found[i] = rows - 1;
  for (int64_t row = rows - 2; row >= 0; --row) {
    for (int64_t i = 0; i < columns; ++i) {
      // An extreme that is a number has no NaN beside it, so any NaN is a match.
      const T value = values[row * stride + i];
      const bool is_nan = std::is_floating_point_v<T> && std::isnan(value);
      found[i] = value == wanted[i] || is_nan ? row : found[i];
    }
  }
}

EAGRE_SIMD_END

#if EAGRE_SIMD_ONCE
namespace eagre::kernels {

FoldLoops fold_loops(Fold fold, Dtype dtype) { return EAGRE_SIMD_BEST(choose_loops)(fold, dtype); }

LocateLoop locate_loop(Dtype dtype) {
  return core::visit_number("argmax", dtype,
                            []<class T>() -> LocateLoop { return EAGRE_SIMD_BEST(locate<T>); });
}

}  // namespace eagre::kernels
#endif
