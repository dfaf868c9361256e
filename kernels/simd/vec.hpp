// A vector of floats with ordinary operators, so that a formula reads as it would on one number.
// Included by `simd.hpp`, once for each instruction set.
#if defined(EAGRE_SIMD_VEC) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_VEC
#undef EAGRE_SIMD_VEC
#else
#define EAGRE_SIMD_VEC
#endif

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Vec {
  using Element = T;
  using Tag = hn::ScalableTag<T>;
  static constexpr int64_t kLanes = hn::MaxLanes(Tag());

  static HWY_INLINE Vec splat(double value) { return {hn::Set(Tag(), static_cast<T>(value))}; }
  static HWY_INLINE Vec load(const T* source) { return {hn::LoadU(Tag(), source)}; }
  HWY_INLINE void store(T* destination) const { hn::StoreU(raw, Tag(), destination); }

  /// Touches only the first `count` elements, at most `kLanes`. The other lanes read as zero.
  static HWY_INLINE Vec load(const T* source, int64_t count) {
#if HWY_MAJOR > 1 || HWY_MINOR > 0
    return {hn::LoadN(Tag(), source, static_cast<size_t>(count))};
#else
    T padded[kLanes] = {};
    std::memcpy(padded, source, static_cast<size_t>(count) * sizeof(T));
    return load(padded);
#endif
  }
  HWY_INLINE void store(T* destination, int64_t count) const {
#if HWY_MAJOR > 1 || HWY_MINOR > 0
    hn::StoreN(raw, Tag(), destination, static_cast<size_t>(count));
#else
    T padded[kLanes];
    store(padded);
    std::memcpy(destination, padded, static_cast<size_t>(count) * sizeof(T));
#endif
  }

  hn::Vec<Tag> raw;
};

template <class T>
struct Mask {
  hn::Mask<typename Vec<T>::Tag> raw;
};

// Each operator also takes a plain number on either side.
#define EAGRE_VEC_OPERATOR(Result, symbol, Function)         \
  template <class T>                                         \
  HWY_INLINE Result<T> operator symbol(Vec<T> a, Vec<T> b) { \
    return {hn::Function(a.raw, b.raw)};                     \
  }                                                          \
  template <class T>                                         \
  HWY_INLINE Result<T> operator symbol(Vec<T> a, double b) { \
    return a symbol Vec<T>::splat(b);                        \
  }                                                          \
  template <class T>                                         \
  HWY_INLINE Result<T> operator symbol(double a, Vec<T> b) { \
    return Vec<T>::splat(a) symbol b;                        \
  }
EAGRE_VEC_OPERATOR(Vec, +, Add)
EAGRE_VEC_OPERATOR(Vec, -, Sub)
EAGRE_VEC_OPERATOR(Vec, *, Mul)
EAGRE_VEC_OPERATOR(Vec, /, Div)
EAGRE_VEC_OPERATOR(Mask, ==, Eq)
EAGRE_VEC_OPERATOR(Mask, <, Lt)
EAGRE_VEC_OPERATOR(Mask, <=, Le)
EAGRE_VEC_OPERATOR(Mask, >, Gt)
EAGRE_VEC_OPERATOR(Mask, >=, Ge)
#undef EAGRE_VEC_OPERATOR

template <class T>
HWY_INLINE Vec<T> operator-(Vec<T> x) {
  return {hn::Neg(x.raw)};
}
template <class T>
HWY_INLINE Mask<T> operator&(Mask<T> a, Mask<T> b) {
  return {hn::And(a.raw, b.raw)};
}
template <class T>
HWY_INLINE Mask<T> operator|(Mask<T> a, Mask<T> b) {
  return {hn::Or(a.raw, b.raw)};
}
template <class T>
HWY_INLINE Mask<T> operator!(Mask<T> a) {
  return {hn::Not(a.raw)};
}

/// The first `count` lanes.
template <class T>
HWY_INLINE Mask<T> first_lanes(int64_t count) {
  return {hn::FirstN(typename Vec<T>::Tag(), static_cast<size_t>(count))};
}
template <class T>
HWY_INLINE bool any_lane(Mask<T> mask) {
  return !hn::AllFalse(typename Vec<T>::Tag(), mask.raw);
}
template <class T>
HWY_INLINE Mask<T> is_nan(Vec<T> x) {
  return !(x == x);
}  // NOLINT(misc-redundant-expression)

template <class T>
HWY_INLINE Vec<T> choose(Mask<T> mask, Vec<T> yes, Vec<T> no) {
  return {hn::IfThenElse(mask.raw, yes.raw, no.raw)};
}
template <class T>
HWY_INLINE Vec<T> choose(Mask<T> mask, double yes, Vec<T> no) {
  return choose(mask, Vec<T>::splat(yes), no);
}
template <class T>
HWY_INLINE Vec<T> choose(Mask<T> mask, Vec<T> yes, double no) {
  return choose(mask, yes, Vec<T>::splat(no));
}

/// `a * b + c`, fused where the CPU can.
template <class T>
HWY_INLINE Vec<T> multiply_add(Vec<T> a, Vec<T> b, Vec<T> c) {
  return {hn::MulAdd(a.raw, b.raw, c.raw)};
}
template <class T>
HWY_INLINE Vec<T> abs(Vec<T> x) {
  return {hn::Abs(x.raw)};
}
template <class T>
HWY_INLINE Vec<T> sqrt(Vec<T> x) {
  return {hn::Sqrt(x.raw)};
}
/// One instruction each. What they do with NaN depends on the CPU.
template <class T>
HWY_INLINE Vec<T> larger(Vec<T> a, Vec<T> b) {
  return {hn::Max(a.raw, b.raw)};
}
template <class T>
HWY_INLINE Vec<T> smaller(Vec<T> a, Vec<T> b) {
  return {hn::Min(a.raw, b.raw)};
}

/// `x`, limited on one side. Where `x` or the limit is NaN, the result is `x`.
template <class T>
HWY_INLINE Vec<T> at_least(Vec<T> x, Vec<T> limit) {
  // The x86 instructions return their second operand in that case.
  return HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128 ? larger(limit, x) : choose(x < limit, limit, x);
}
template <class T>
HWY_INLINE Vec<T> at_most(Vec<T> x, Vec<T> limit) {
  return HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128 ? smaller(limit, x) : choose(x > limit, limit, x);
}
template <class T>
HWY_INLINE Vec<T> limited(Vec<T> x, double low, double high) {
  return at_most(at_least(x, Vec<T>::splat(low)), Vec<T>::splat(high));
}

template <class T>
HWY_INLINE Vec<T> with_sign_of(Vec<T> magnitude, Vec<T> sign) {
  return {hn::CopySign(magnitude.raw, sign.raw)};
}
template <class T>
HWY_INLINE Vec<T> floor(Vec<T> x) {
  return {hn::Floor(x.raw)};
}
template <class T>
HWY_INLINE Vec<T> ceil(Vec<T> x) {
  return {hn::Ceil(x.raw)};
}
template <class T>
HWY_INLINE Vec<T> trunc(Vec<T> x) {
  return {hn::Trunc(x.raw)};
}
/// Halves go to the even neighbour.
template <class T>
HWY_INLINE Vec<T> round(Vec<T> x) {
  return {hn::Round(x.raw)};
}

template <class T>
HWY_INLINE T sum_of_lanes(Vec<T> x) {
  return hn::GetLane(hn::SumOfLanes(typename Vec<T>::Tag(), x.raw));
}
template <class T>
HWY_INLINE T largest_lane(Vec<T> x) {
  return hn::GetLane(hn::MaxOfLanes(typename Vec<T>::Tag(), x.raw));
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
