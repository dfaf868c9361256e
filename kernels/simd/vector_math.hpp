// Elementary functions of a `Vec`, within a few units in the last place for every input, subnormal numbers,
// NaN and the infinities included. No lane's result depends on its neighbours. Include it after `simd.hpp`.
//
// The float32 coefficients are minimax fits of the relative error; those for float64 are Taylor series.
#include <bit>
#include <cmath>
#include <numbers>

#if defined(EAGRE_SIMD_MATH) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_MATH
#undef EAGRE_SIMD_MATH
#else
#define EAGRE_SIMD_MATH
#endif

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

/// `first + x * (second + x * ...)`.
template <class T, class... Rest>
HWY_INLINE Vec<T> polynomial(Vec<T> x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Vec<T>::splat(first);
  } else {
    return multiply_add(polynomial(x, rest...), x, Vec<T>::splat(first));
  }
}

/// Calls a function of single numbers on each lane.
template <class T>
HWY_INLINE Vec<T> each_lane(Vec<T> x, double (*function)(double)) {
  T lanes[Vec<T>::kLanes];
  x.store(lanes);
  for (T& lane : lanes) lane = static_cast<T>(function(lane));
  return Vec<T>::load(lanes);
}

// The encoding of a float, and what follows from it.
template <class T>
struct Format {
  using Bits = hwy::MakeUnsigned<T>;
  using BitsTag = hn::ScalableTag<Bits>;
  using Limits = std::numeric_limits<T>;
  static constexpr int kFractionBits = Limits::digits - 1;
  static constexpr int kBias = Limits::max_exponent - 1;
  // From here on floats are one apart, so an integer that is added to it appears in the low bits.
  static constexpr double kIntegers = static_cast<double>(Bits{1} << kFractionBits);

  static HWY_INLINE auto bits_of(Vec<T> x) { return hn::BitCast(BitsTag(), x.raw); }
  static HWY_INLINE Vec<T> from_bits(hn::Vec<BitsTag> bits) {
    return {hn::BitCast(typename Vec<T>::Tag(), bits)};
  }
  // The power of two whose biased exponent is in the low bits.
  static HWY_INLINE Vec<T> power_of_two(hn::Vec<BitsTag> bits) {
    return from_bits(hn::ShiftLeft<kFractionBits>(bits));
  }

  // A constant in two parts, of which the first is so short that its product with any exponent is exact.
  static constexpr double head(long double constant) {
    constexpr int64_t kScale = int64_t{1} << (Limits::digits - 11);
    return static_cast<double>(static_cast<int64_t>(constant * kScale)) / kScale;
  }
  static constexpr double tail(long double constant) {
    return static_cast<double>(constant - head(constant));
  }
};

// The argument of an exponential as `n * ln(2) + rest`, with the whole `n` that makes `rest` smallest.
template <class T>
struct Octaves {
  using V = Vec<T>;
  using F = Format<T>;
  // Adding this rounds to a whole number, and leaves it in the low bits with twice the exponent's bias.
  static constexpr double kShift = 1.5 * F::kIntegers + 2 * F::kBias;
  // Beyond these the result is zero or infinite.
  static constexpr double kLowest = -(F::kBias + F::kFractionBits);
  static constexpr double kHighest = F::kBias + 1.25;

  static HWY_INLINE Octaves of(V x, double highest = kHighest) {
    constexpr long double kLn2 = std::numbers::ln2_v<long double>;
    x = at_most(x, V::splat(highest * std::numbers::ln2));
    const V shifted = multiply_add(x, V::splat(std::numbers::log2e), V::splat(kShift));
    const V n = shifted - kShift;
    return {shifted, multiply_add(n, V::splat(-F::tail(kLn2)), multiply_add(n, V::splat(-F::head(kLn2)), x))};
  }

  // `(exp(rest) - 1) / rest`.
  HWY_INLINE V growth() const {
    if constexpr (sizeof(T) == 4) {
      return polynomial(rest, 1, 4.999999815e-1, 1.666654362e-1, 4.166719990e-2, 8.366520740e-3,
                        1.388251858e-3);
    } else {
      return polynomial(rest, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320,
                        1. / 362880, 1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
    }
  }

  // Scaling in two halves reaches the subnormal numbers and infinity.
  HWY_INLINE V exponential() const {
    const auto whole = F::bits_of(shifted);
    const auto half = hn::ShiftRight<1>(whole);
    return multiply_add(growth(), rest, V::splat(1)) * F::power_of_two(half) *
           F::power_of_two(hn::Sub(whole, half));
  }

  V shifted;  // `n + kShift`
  V rest;
};

template <class T>
HWY_INLINE Vec<T> exp(Vec<T> x) {
  return choose(x < Octaves<T>::kLowest * std::numbers::ln2, 0, Octaves<T>::of(x).exponential());
}

template <class T>
HWY_INLINE Vec<T> exp2(Vec<T> x) {
  using Split = Octaves<T>;
  x = at_most(x, Vec<T>::splat(Split::kHighest));
  const Vec<T> shifted = x + Split::kShift;
  const Split split{shifted, (x - (shifted - Split::kShift)) * std::numbers::ln2};
  return choose(x < Split::kLowest, 0, split.exponential());
}

template <class T>
HWY_INLINE Vec<T> expm1(Vec<T> x) {
  using F = Format<T>;
  constexpr double kSaturated = -40;
  const auto split = Octaves<T>::of(at_least(x, Vec<T>::splat(kSaturated)));
  const Vec<T> small = split.growth() * split.rest;
  // Half the scale, since the whole may overflow where the result does not.
  const Vec<T> half = F::power_of_two(F::bits_of(split.shifted - (F::kBias + 1)));
  return choose(half == 0.5, small, multiply_add(half, small, half - 0.5) * 2);
}

// `log(1 + x)` for `1 + x` within a factor of sqrt(2) of one.
template <class T>
HWY_INLINE Vec<T> log1p_near_zero(Vec<T> x) {
  if constexpr (sizeof(T) == 4) {
    return multiply_add(x * x,
                        polynomial(x, -0.5, 3.333391077e-1, -2.500133701e-1, 1.996306207e-1, -1.657758621e-1,
                                   1.491478987e-1, -1.426747472e-1, 8.700348631e-2),
                        x);
  } else {
    const Vec<T> ratio = x / (2 + x);
    const Vec<T> square = ratio * ratio;
    return x - ratio * (x - square * polynomial(square, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13,
                                                2. / 15, 2. / 17, 2. / 19, 2. / 21));
  }
}

// The logarithm of a normal positive `x` times `2^octaves`, in the base in which that of two is `log_of_two`.
template <class T>
HWY_INLINE Vec<T> log_of_normal(Vec<T> x, Vec<T> octaves, long double log_of_two) {
  using V = Vec<T>;
  using F = Format<T>;
  const auto root_half = F::bits_of(V::splat(std::numbers::sqrt2 / 2));
  const auto bits = hn::Add(F::bits_of(x), hn::Sub(F::bits_of(V::splat(1)), root_half));
  const auto biased = hn::Or(hn::ShiftRight<F::kFractionBits>(bits), F::bits_of(V::splat(F::kIntegers)));
  const V exponent = F::from_bits(biased) + (octaves - (F::kIntegers + F::kBias));
  const V fraction =
      F::from_bits(hn::Add(hn::AndNot(F::bits_of(V::splat(-F::Limits::infinity())), bits), root_half));
  const V small =
      log1p_near_zero(fraction - 1) * static_cast<double>(log_of_two / std::numbers::ln2_v<long double>);
  return multiply_add(exponent, V::splat(F::head(log_of_two)),
                      multiply_add(exponent, V::splat(F::tail(log_of_two)), small));
}

template <class T>
HWY_INLINE Vec<T> log_in_base(Vec<T> x, long double log_of_two) {
  using F = Format<T>;
  const Vec<T> zero = Vec<T>::splat(0);
  const Mask<T> is_small = x < F::Limits::min();
  const Mask<T> is_bounded = x <= F::Limits::max();
  if (!any_lane(is_small | !is_bounded)) [[likely]]
    return log_of_normal(x, zero, log_of_two);
  const Vec<T> y = log_of_normal(choose(is_small, x * F::kIntegers, x),
                                 choose(is_small, -F::kFractionBits, zero), log_of_two);
  return choose(x < 0, F::Limits::quiet_NaN(),
                choose(x == 0, -F::Limits::infinity(), choose(is_bounded, y, x)));
}

template <class T>
HWY_INLINE Vec<T> log(Vec<T> x) {
  return log_in_base(x, std::numbers::ln2_v<long double>);
}
template <class T>
HWY_INLINE Vec<T> log2(Vec<T> x) {
  return log_in_base(x, 1);
}
template <class T>
HWY_INLINE Vec<T> log10(Vec<T> x) {
  return log_in_base(x, std::numbers::ln2_v<long double> / std::numbers::ln10_v<long double>);
}

template <class T>
HWY_INLINE Vec<T> log1p(Vec<T> x) {
  const Vec<T> sum = 1 + x;
  const Vec<T> rounded_off = (x - (sum - 1)) / sum;
  return log(sum) + choose(is_nan(rounded_off), 0, rounded_off);
}

/// `sqrt(a * a + b * b)`. A power of two brings squares that would overflow or underflow into range.
template <class T>
HWY_INLINE Vec<T> hypot(Vec<T> a, Vec<T> b) {
  constexpr double kOrdinary = sizeof(T) == 4 ? 0x1p50 : 0x1p450;
  constexpr double kRescue = sizeof(T) == 4 ? 0x1p90 : 0x1p700;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Vec<T> size = at_least(abs(a), abs(b));
  const Vec<T> scale =
      choose(size > kOrdinary, 1 / kRescue, choose(size < 1 / kOrdinary, kRescue, Vec<T>::splat(1)));
  const Vec<T> length = sqrt(multiply_add(a * scale, a * scale, (b * scale) * (b * scale))) / scale;
  return choose((abs(a) == kInfinity) | (abs(b) == kInfinity), kInfinity, length);
}

/// `(1 + exp(x)) / 2`. Beside the one, no subnormal number counts, and half of it overflows only when the
/// whole has, so one scaling is enough.
template <class T>
HWY_INLINE Vec<T> half_of_one_plus_exp(Vec<T> x) {
  using F = Format<T>;
  constexpr double kNegligible = -40;
  const auto split = Octaves<T>::of(at_least(x, Vec<T>::splat(kNegligible)), F::kBias + 2);
  return multiply_add(multiply_add(split.growth(), split.rest, Vec<T>::splat(1)),
                      F::power_of_two(F::bits_of(split.shifted - (F::kBias + 1))), Vec<T>::splat(0.5));
}

template <class T>
HWY_INLINE Vec<T> sigmoid(Vec<T> x) {
  return 0.5 / half_of_one_plus_exp(-x);
}

template <class T>
HWY_INLINE Vec<T> tanh(Vec<T> x) {
  if constexpr (sizeof(T) == 4) {
    // The fit passes one soon after tanh rounds to it, and keeps rising.
    x = limited(x, -16, 16);
    const Vec<T> z = x * x;
    return limited(x * polynomial(z, 1, 1.337447221e-1, 3.487807611e-3, 2.048113397e-5, 1.317745632e-8) /
                       polynomial(z, 1, 4.670778598e-1, 2.584737524e-2, 3.272914732e-4, 7.704017603e-7),
                   -1, 1);
  } else {
    const Vec<T> grown = expm1(2 * at_most(abs(x), Vec<T>::splat(20)));
    return with_sign_of(grown / (grown + 2), x);
  }
}

template <class T>
HWY_INLINE Vec<T> erf(Vec<T> x) {
  if constexpr (sizeof(T) == 4) {
    // As with tanh, the fit passes one and keeps rising.
    x = limited(x, -8, 8);
    const Vec<T> z = x * x;
    return limited(
        x *
            polynomial(z, 1.128379144, 1.915503884e-1, 5.287546071e-2, 3.808166379e-3, 2.846881063e-4,
                       2.025910801e-6) /
            polynomial(z, 1, 5.030897873e-1, 1.145596596e-1, 1.505509864e-2, 1.170727459e-3, 3.783184983e-5),
        -1, 1);
  } else {
    return each_lane(x, [](double lane) { return std::erf(lane); });
  }
}

template <class T>
HWY_INLINE Vec<T> erfc(Vec<T> x) {
  if constexpr (sizeof(T) == 4) {
    constexpr double kUnderflow = 10.25;
    const Vec<T> size = at_most(abs(x), Vec<T>::splat(kUnderflow));
    const Vec<T> u = size * std::numbers::sqrt2;
    const Vec<T> scaled =
        2 * polynomial(u, 0.5, 4.382960808e-1, 1.832359960e-1, 4.063352164e-2, 4.116354517e-3) /
        polynomial(u, 1, 1.674477143, 1.202506661, 4.694729003e-1, 1.018595810e-1, 1.031805088e-2);
    // The exponential would magnify the rounding of the square, so most of it is taken exactly.
    const Vec<T> head = round(size * 16) * (1. / 16);
    const Vec<T> upper = scaled * exp((head - size) * (head + size)) * exp(-head * head);
    return choose(x < 0, 2 - upper, upper);
  } else {
    return each_lane(x, [](double lane) { return std::erfc(lane); });
  }
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
