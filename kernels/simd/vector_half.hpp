// Loads and stores that widen 16-bit floats in registers, so that one kernel serves them and float32.
// Include it after `simd.hpp`.
#if defined(EAGRE_SIMD_HALF) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_HALF
#undef EAGRE_SIMD_HALF
#else
#define EAGRE_SIMD_HALF
#endif

#include "core/half.hpp"

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

using WordTag = hn::RebindToUnsigned<Vec<float>::Tag>;
using HalfWordTag = hn::Rebind<uint16_t, WordTag>;

HWY_INLINE Vec<float> from_words(hn::Vec<WordTag> words) { return {hn::BitCast(Vec<float>::Tag(), words)}; }

/// Words whose upper halves are the nearest bfloat16, or the even one on a tie.
HWY_INLINE hn::Vec<WordTag> rounded_words(Vec<float> x) {
  const WordTag tag;
  const auto bits = hn::BitCast(tag, choose(is_nan(x), std::numeric_limits<double>::quiet_NaN(), x).raw);
  const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(tag, 1U));
  return hn::Add(hn::Add(bits, hn::Set(tag, 0x7FFFU)), is_odd);
}

template <class S>
HWY_INLINE Vec<core::Wide<S>> load_wide(const S* source) {
  if constexpr (std::is_same_v<S, core::BFloat16>) {
    const auto bits = hn::LoadU(HalfWordTag(), reinterpret_cast<const uint16_t*>(source));
    return from_words(hn::ShiftLeft<16>(hn::PromoteTo(WordTag(), bits)));
  } else if constexpr (std::is_same_v<S, core::Float16>) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    const hn::Rebind<hwy::float16_t, WordTag> tag;
    return {
        hn::PromoteTo(Vec<float>::Tag(), hn::LoadU(tag, reinterpret_cast<const hwy::float16_t*>(source)))};
#else
    float values[Vec<float>::kLanes];
    for (float& value : values) value = static_cast<float>(*source++);
    return Vec<float>::load(values);
#endif
  } else {
    return Vec<S>::load(source);
  }
}

template <class S>
HWY_INLINE void store_rounded(Vec<core::Wide<S>> x, S* destination) {
  if constexpr (std::is_same_v<S, core::BFloat16>) {
    const auto words = hn::BitCast(hn::RebindToSigned<WordTag>(), hn::ShiftRight<16>(rounded_words(x)));
    hn::StoreU(hn::DemoteTo(HalfWordTag(), words), HalfWordTag(), reinterpret_cast<uint16_t*>(destination));
  } else if constexpr (std::is_same_v<S, core::Float16>) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    const hn::Rebind<hwy::float16_t, WordTag> tag;
    hn::StoreU(hn::DemoteTo(tag, x.raw), tag, reinterpret_cast<hwy::float16_t*>(destination));
#else
    float values[Vec<float>::kLanes];
    x.store(values);
    for (const float value : values) *destination++ = S(value);
#endif
  } else {
    x.store(destination);
  }
}

/// These two touch only the first `count` elements, at most one vector. The other lanes read as zero.
template <class S>
HWY_INLINE Vec<core::Wide<S>> load_wide(const S* source, int64_t count) {
  if constexpr (core::Half<S>) {
    uint16_t padded[Vec<float>::kLanes] = {};
    std::memcpy(padded, source, static_cast<size_t>(count) * sizeof(S));
    return load_wide(reinterpret_cast<const S*>(padded));
  } else {
    return Vec<S>::load(source, count);
  }
}

template <class S>
HWY_INLINE void store_rounded(Vec<core::Wide<S>> x, S* destination, int64_t count) {
  if constexpr (core::Half<S>) {
    uint16_t padded[Vec<float>::kLanes];
    store_rounded(x, reinterpret_cast<S*>(padded));
    std::memcpy(static_cast<void*>(destination), padded, static_cast<size_t>(count) * sizeof(S));
  } else {
    x.store(destination, count);
  }
}

/// Two vectors' worth of bfloat16, parted into the even and the odd elements, which takes no shuffle.
struct Pairs {
  static HWY_INLINE Pairs load(const core::BFloat16* source) {
    const auto words = hn::LoadU(WordTag(), reinterpret_cast<const uint32_t*>(source));
    return {from_words(hn::ShiftLeft<16>(words)), from_words(upper_halves(words))};
  }
  HWY_INLINE void store(core::BFloat16* destination) const {
    hn::StoreU(hn::Or(hn::ShiftRight<16>(rounded_words(even)), upper_halves(rounded_words(odd))), WordTag(),
               reinterpret_cast<uint32_t*>(destination));
  }
  static HWY_INLINE hn::Vec<WordTag> upper_halves(hn::Vec<WordTag> words) {
    return hn::And(words, hn::Set(WordTag(), 0xFFFF0000U));
  }

  Vec<float> even, odd;
};

/// Converts a run from a half to float, or back.
template <class To, class From>
HWY_INLINE void convert_run(To* target, const From* source, int64_t count) {
  constexpr int64_t kLanes = Vec<float>::kLanes;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) store_rounded(load_wide(source + i), target + i);
  if (i < count) store_rounded(load_wide(source + i, count - i), target + i, count - i);
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
