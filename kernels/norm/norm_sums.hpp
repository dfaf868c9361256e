// The inner loop of the normalisation kernels. Include it after `norm.hpp` and `simd/vector_walk.hpp`.
#if defined(EAGRE_SIMD_NORM_SUMS) == defined(HWY_TARGET_TOGGLE)
#ifdef EAGRE_SIMD_NORM_SUMS
#undef EAGRE_SIMD_NORM_SUMS
#else
#define EAGRE_SIMD_NORM_SUMS
#endif

HWY_BEFORE_NAMESPACE();
namespace eagre::kernels::HWY_NAMESPACE {

/// `NormSums`, for each lane.
template <class T>
struct LaneSums {
  HWY_INLINE void add(Vec<T> term, Vec<T> deviation) {
    plain = plain + term;
    weighted = multiply_add(term, deviation, weighted);
  }
  Vec<T> plain;
  Vec<T> weighted;
};

template <class T>
HWY_INLINE LaneSums<T> zero_sums() {
  return {Vec<T>::splat(0), Vec<T>::splat(0)};
}

/// Sums a run, for each vector of which `add(sums, lanes)` adds the terms.
template <class T, class Add>
HWY_INLINE NormSums norm_sums(int64_t count, const Add& add) {
  // Pieces are joined in double precision, so that the error does not grow with the length.
  constexpr int64_t kPiece = 64 * Vec<T>::kLanes;
  NormSums total;
  for (int64_t i = 0; i < count;) {
    const int64_t end = std::min(count, i + kPiece);
    LaneSums<T> even = zero_sums<T>();
    LaneSums<T> odd = zero_sums<T>();
    for (; i + 2 * Vec<T>::kLanes <= end; i += 2 * Vec<T>::kLanes) {
      add(even, AllLanes<T>{i});
      add(odd, AllLanes<T>{i + Vec<T>::kLanes});
    }
    for_each_vector<T>(i, end, [&](auto lanes) EAGRE_SIMD_LAMBDA { add(even, lanes); });
    total += {sum_of_lanes(even.plain + odd.plain), sum_of_lanes(even.weighted + odd.weighted)};
    i = end;
  }
  return total;
}

/// Sums the deviations of a run from `centre`, and their squares.
template <class S, class T>
HWY_INLINE NormSums deviation_sums(const S* x, int64_t count, T centre) {
  return norm_sums<T>(count, [&](LaneSums<T>& sums, auto lanes) EAGRE_SIMD_LAMBDA {
    const Vec<T> deviation = lanes.clear_rest(lanes.load(x) - centre);
    sums.add(deviation, deviation);
  });
}

}  // namespace eagre::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
