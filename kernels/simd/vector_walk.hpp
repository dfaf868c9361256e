// Walks a run of elements by vectors, with one body for the whole vectors and the tail.
// Include it after `simd.hpp`.
#if defined(EAGRE_SIMD_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_LANES
#undef EAGRE_SIMD_LANES
#else
#define EAGRE_SIMD_LANES
#endif

#include "kernels/simd/vector_half.hpp"

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

/// The elements from `start` that fill a vector. A run holds `T` or, for float, a half.
template <class T>
struct AllLanes {
  static constexpr int64_t count = Vec<T>::kLanes;
  template <class S>
  HWY_INLINE Vec<T> load(const S* run) const {
    return load_wide(run + start);
  }
  template <class S>
  HWY_INLINE void store(S* run, Vec<T> value) const {
    store_rounded(value, run + start);
  }
  HWY_INLINE Vec<T> clear_rest(Vec<T> value) const { return value; }
  int64_t start;
};

/// The last `count` elements of a run. The other lanes load as zero and are not stored.
template <class T>
struct SomeLanes {
  template <class S>
  HWY_INLINE Vec<T> load(const S* run) const {
    return load_wide(run + start, count);
  }
  template <class S>
  HWY_INLINE void store(S* run, Vec<T> value) const {
    store_rounded(value, run + start, count);
  }
  HWY_INLINE Vec<T> clear_rest(Vec<T> value) const { return choose(first_lanes<T>(count), value, 0); }
  int64_t start;
  int64_t count;
};

/// Calls `body(lanes)` for each vector of the elements from `begin` to `end`. Mark the caller `HWY_FLATTEN`,
/// and capture by value: a closure that stays in memory is read again after every store.
template <class T, class Body>
HWY_INLINE void for_each_vector(int64_t begin, int64_t end, const Body& body) {
  for (; begin + Vec<T>::kLanes <= end; begin += Vec<T>::kLanes) body(AllLanes<T>{begin});
  if (begin < end) body(SomeLanes<T>{begin, end - begin});
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
